#include "cpu/machine.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cpu/team.h"

enum {
    KIB = 1024,
    USUAL_FIRST_CACHE = 32 * KIB,
    USUAL_CORE_CACHE = 512 * KIB,
    USUAL_LAST_CACHE = 8192 * KIB
};

/* The rest of a file's first line that starts with `key`, or holds it if it starts with a colon. */
static bool read_entry(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        if (*key == ':' || strncmp(line, key, strlen(key)) == 0)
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

/* The kernel takes back the cache of files, active or not, before it kills for lack of memory. */
static size_t memory_room(const char *group, const char *limit_file, const char *usage_file,
                          const char *active, const char *inactive) {
    const size_t limit = read_number(group, limit_file, "", SIZE_MAX);
    if (limit == SIZE_MAX)
        return limit;
    size_t used = read_number(group, usage_file, "", 0);
    used -= smaller(used, read_number(group, "memory.stat", active, 0) +
                              read_number(group, "memory.stat", inactive, 0));
    return limit - smaller(limit, used);
}

static size_t memory_v1(const char *group) {
    return memory_room(group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file",
                       "total_inactive_file");
}

static size_t memory_v2(const char *group) {
    return memory_room(group, "memory.max", "memory.current", "active_file", "inactive_file");
}

static size_t cores_for(size_t quota, size_t period) {
    return quota == SIZE_MAX || period == 0 ? SIZE_MAX : (quota + period - 1) / period;
}

/* With no limit the quota is -1, which reads as SIZE_MAX. */
static size_t cores_v1(const char *group) {
    return cores_for(read_number(group, "cpu.cfs_quota_us", "", SIZE_MAX),
                     read_number(group, "cpu.cfs_period_us", "", 0));
}

/* The file holds the quota, or "max", and then the period. */
static size_t cores_v2(const char *group) {
    const size_t quota = read_number(group, "cpu.max", "", SIZE_MAX);
    char digits[32];
    snprintf(digits, sizeof digits, "%zu", quota);
    return cores_for(quota, read_number(group, "cpu.max", digits, 0));
}

/* Containers and batch systems may set a limit on any group above ours, so this takes the least.
 * `membership` stands before our group's path in /proc/self/cgroup. */
static size_t least_limit(const char *root, const char *mount, const char *membership,
                          size_t (*limit_of)(const char *group)) {
    char list[PATH_MAX], group[PATH_MAX];
    snprintf(list, sizeof list, "%s/proc/self/cgroup", root);
    const size_t top = (size_t)snprintf(group, sizeof group, "%s/sys/fs/cgroup%s", root, mount);
    if (!read_entry(list, membership, group + top, sizeof group - top))
        return SIZE_MAX;
    size_t least = limit_of(group);
    for (char *slash; (slash = strrchr(group + top, '/'));) {
        *slash = '\0';
        least = smaller(least, limit_of(group));
    }
    return least;
}

size_t machine_cgroup_memory(const char *root) {
    return smaller(least_limit(root, "", "0::", memory_v2),
                   least_limit(root, "/memory", ":memory:", memory_v1));
}

size_t machine_cgroup_cores(const char *root) {
    return smaller(least_limit(root, "", "0::", cores_v2),
                   smaller(least_limit(root, "/cpu", ":cpu:", cores_v1),
                           least_limit(root, "/cpu", ":cpu,cpuacct:", cores_v1)));
}

int machine_threads(int cores, int ranks) {
    const int wanted = omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS"))
        return wanted;
    const size_t share = smaller(cores ? cores : wanted, machine_cgroup_cores("")) / (size_t)ranks;
    return share ? (int)smaller(share, wanted) : 1;
}

static size_t system_figure(int name, size_t absent) {
    const long figure = sysconf(name);
    return figure > 0 ? (size_t)figure : absent;
}

static size_t physical_memory(void) {
    const size_t page = system_figure(_SC_PAGESIZE, 1);
    return system_figure(_SC_PHYS_PAGES, SIZE_MAX / page) * page;
}

/* What `ulimit` leaves of one kind of memory, which /proc/self/status counts under `key`. */
static size_t process_room(int resource, const char *key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    const size_t used = KIB * read_number("/proc/self", "status", key, 0);
    return limit.rlim_cur - smaller(limit.rlim_cur, used);
}

size_t machine_available(int ranks) {
    const size_t unused =
        KIB * read_number("/proc", "meminfo", "MemAvailable", physical_memory() / KIB);
    const size_t share = smaller(unused, machine_cgroup_memory("")) / (size_t)ranks;
    return smaller(share,
                   smaller(process_room(RLIMIT_AS, "VmSize"), process_room(RLIMIT_DATA, "VmData")));
}

poisson_device machine_describe(int threads) {
    /* The limits on blocks are CUDA's, so that a file that runs here also runs on a GPU. */
    poisson_device device = {.backend = POISSON_CPU,
                             .processors = threads > 0 ? threads : machine_threads(0, 1),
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
