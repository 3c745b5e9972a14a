#include "cpu/machine.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cpu/team.h"

enum {
    KIB = 1024,
    USUAL_FIRST_CACHE = 32 * KIB,
    USUAL_CORE_CACHE = 512 * KIB,
    USUAL_LAST_CACHE = 8192 * KIB
};

/* What follows `key` in the first line of a file that holds it, without the line's end. */
static bool read_entry(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (!found)
        return false;
    found += strlen(key);
    found += strspn(found, " \t:");
    snprintf(value, size, "%.*s", (int)strcspn(found, "\n"), found);
    return true;
}

static size_t read_number(const char *directory, const char *name, const char *key, size_t absent) {
    char path[2 * PATH_MAX], text[32], *end;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    if (!read_entry(path, key, text, sizeof text))
        return absent;
    const size_t number = strtoull(text, &end, 10);
    return end == text ? absent : number;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* How one version of Linux's control groups states a limit on memory. */
struct cgroup_files {
    const char *membership; /* In /proc/self/cgroup, before the group's path. */
    const char *root, *limit, *usage, *reclaimable;
};

static const struct cgroup_files cgroup_versions[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file"}};

static size_t cgroup_room(const struct cgroup_files *files, const char *directory) {
    const size_t limit = read_number(directory, files->limit, "", SIZE_MAX);
    if (limit == SIZE_MAX)
        return limit;
    size_t used = read_number(directory, files->usage, "", 0);
    used -= smaller(used, read_number(directory, "memory.stat", files->reclaimable, 0));
    return limit - smaller(limit, used);
}

/* Containers and batch systems may set the limit on any group above ours. */
static size_t least_cgroup_room(const struct cgroup_files *files) {
    char directory[PATH_MAX];
    const size_t root = (size_t)snprintf(directory, sizeof directory, "%s", files->root);
    if (!read_entry("/proc/self/cgroup", files->membership, directory + root,
                    sizeof directory - root))
        return SIZE_MAX;
    size_t room = cgroup_room(files, directory);
    for (char *slash; (slash = strrchr(directory + root, '/'));) {
        *slash = '\0';
        room = smaller(room, cgroup_room(files, directory));
    }
    return room;
}

static size_t system_figure(int name, size_t absent) {
    const long figure = sysconf(name);
    return figure > 0 ? (size_t)figure : absent;
}

static size_t physical_memory(void) {
    const size_t page = system_figure(_SC_PAGESIZE, 1);
    return system_figure(_SC_PHYS_PAGES, SIZE_MAX / page) * page;
}

size_t machine_available(void) {
    size_t room = KIB * read_number("/proc", "meminfo", "MemAvailable", physical_memory() / KIB);
    for (size_t i = 0; i < sizeof cgroup_versions / sizeof *cgroup_versions; i++)
        room = smaller(room, least_cgroup_room(&cgroup_versions[i]));
    return room;
}

poisson_device machine_describe(int threads) {
    /* The limits on blocks are CUDA's, so that a file that runs here also runs on a GPU. */
    poisson_device device = {.backend = POISSON_CPU,
                             .processors = threads > 0 ? threads : omp_get_max_threads(),
                             .capability = cpu_capability(),
                             .max_threads = 1024,
                             .max_block = {1024, 1024, 64},
                             .shared_per_block = (size_t)48 * KIB,
                             .shared_per_processor = USUAL_CORE_CACHE,
                             .cache = USUAL_LAST_CACHE,
                             .memory = physical_memory(),
                             .name = "CPU"};
#ifdef _SC_LEVEL2_CACHE_SIZE
    device.shared_per_processor = system_figure(_SC_LEVEL2_CACHE_SIZE, USUAL_CORE_CACHE);
    device.cache = system_figure(_SC_LEVEL3_CACHE_SIZE, USUAL_LAST_CACHE);
#endif
    char name[sizeof device.name];
    if (read_entry("/proc/cpuinfo", "model name", name, sizeof name) && name[0] &&
        strcmp(name, "unknown") != 0)
        memcpy(device.name, name, strlen(name) + 1);
    return device;
}

size_t machine_first_cache(void) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
    return system_figure(_SC_LEVEL1_DCACHE_SIZE, USUAL_FIRST_CACHE);
#else
    return USUAL_FIRST_CACHE;
#endif
}
