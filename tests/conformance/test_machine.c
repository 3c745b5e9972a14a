/* The limits that Linux puts on a process, read from pretended control groups and real ulimits. */
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/machine.h"

static void put(const char *name, const char *text) {
    struct test_path path = scratch_path(name);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, 0700); /* Most are there already. */
        *slash = '/';
    }
    scratch_file(name, text);
}

static void version_2_counts_no_file_cache_and_takes_the_least_limit(void **state) {
    (void)state;
    const struct test_path root = scratch_path("2");
    put("2/proc/self/cgroup", "0::/job/step\n");
    put("2/sys/fs/cgroup/job/step/memory.max", "max\n");
    put("2/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
    assert_int_equal(machine_cgroup_memory(root.text), SIZE_MAX);
    assert_int_equal(machine_cgroup_cores(root.text), SIZE_MAX);

    put("2/sys/fs/cgroup/job/memory.max", "1000\n");
    put("2/sys/fs/cgroup/job/memory.current", "900\n");
    put("2/sys/fs/cgroup/job/memory.stat",
        "anon 150\nfile 750\nshmem 50\ninactive_file 200\nactive_file 500\n");
    put("2/sys/fs/cgroup/job/cpu.max", "125000 50000\n");
    put("2/sys/fs/cgroup/cpu.max", "800000 100000\n");
    assert_int_equal(machine_cgroup_memory(root.text), 1000 - 150 - 50);
    assert_int_equal(machine_cgroup_cores(root.text), 3);
}

static void version_1_reads_alike(void **state) {
    (void)state;
    const struct test_path root = scratch_path("1");
    put("1/proc/self/cgroup", "5:cpuset:/other\n4:memory:/job\n3:cpu,cpuacct:/job\n0::/\n");
    put("1/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
    put("1/sys/fs/cgroup/memory/job/memory.usage_in_bytes", "900\n");
    put("1/sys/fs/cgroup/memory/job/memory.stat",
        "inactive_file 1\nactive_file 2\ntotal_inactive_file 200\ntotal_active_file 500\n");
    put("1/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("1/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(machine_cgroup_memory(root.text), 800);
    assert_int_equal(machine_cgroup_cores(root.text), SIZE_MAX);

    put("1/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "200000\n");
    put("1/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(machine_cgroup_cores(root.text), 2);
}

static size_t mapped_bytes(void) {
    char line[256] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static void a_limit_on_address_space_is_each_process_s_own(void **state) {
    (void)state;
    enum { ROOM = 64 << 20 };
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + ROOM, before.rlim_max}),
                     0);
    const size_t alone = machine_available(1), among_four = machine_available(4);
    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_in_range(alone, ROOM * 3 / 4, ROOM);
    assert_in_range(among_four, ROOM * 3 / 4, ROOM);
}

static bool solves_on_two_threads(void) {
    poisson_simulation *simulation = poisson_create();
    const bool ok =
        !poisson_read_text(simulation, "grid = { size = [300, 300]; }; equation = { source = 1; };"
                                       "solver = { tolerance = 0; max_iterations = 9; };"
                                       "kernel = { backend = \"cpu\"; threads = 2; };") &&
        !poisson_solve(simulation) && poisson_get_report(simulation)->threads == 2;
    poisson_destroy(simulation);
    return ok;
}

static void both_sides_of_a_fork_solve_after_a_threaded_solve(void **state) {
    (void)state;
    assert_true(solves_on_two_threads());
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(!solves_on_two_threads());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(solves_on_two_threads());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_counts_no_file_cache_and_takes_the_least_limit),
        cmocka_unit_test(version_1_reads_alike),
        cmocka_unit_test(a_limit_on_address_space_is_each_process_s_own),
        cmocka_unit_test(both_sides_of_a_fork_solve_after_a_threaded_solve)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
