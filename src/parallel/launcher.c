/* What a launcher such as mpirun has done to this process, as its environment and /proc tell. */
#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parallel/comm.h"
#include "poisson_ranks.h"

static const struct launcher {
    const char *rank, *count; /* Names of environment variables. */
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},              /* MPICH, Intel MPI, Cray, srun --mpi=pmi2. */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}, /* Other launchers with PMIx do not give the count. */
    {0}};

enum { UNKNOWN = -1, THREADS_OF_A_CORE = 2 };

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    if (!text)
        return UNKNOWN;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > INT_MAX ? UNKNOWN : (int)number;
}

/* The number that follows `key` in /proc/PROCESS/NAME, 0 if none does, or UNKNOWN without a key. */
static int find_in_process(pid_t process, const char *name, const char *key) {
    char path[64], *entry = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return UNKNOWN;
    const int separator = strcmp(name, "environ") == 0 ? '\0' : '\n';
    const char *found = NULL;
    for (size_t size = 0; !found && getdelim(&entry, &size, separator, file) > 0;)
        found = strstr(entry, key);
    const int number = found ? (int)strtol(found + strlen(key), NULL, 10) : UNKNOWN;
    free(entry);
    fclose(file);
    return number;
}

/* The nearest ancestor without the launcher's variables. Those between may be wrappers, such as a
 * shell; but one that has loaded MPI is the rank itself, and the answer is then UNKNOWN. */
static pid_t launching_process(const struct launcher *launcher) {
    pid_t ancestor = getppid();
    while (find_in_process(ancestor, "environ", launcher->rank) != UNKNOWN) {
        if (find_in_process(ancestor, "maps", "/libmpi") != UNKNOWN)
            return UNKNOWN;
        ancestor = find_in_process(ancestor, "status", "PPid:");
    }
    return ancestor;
}

/* Unless it is told where to put them, Open MPI binds one or two ranks to a single core each. */
static bool is_bound_unasked(void) {
    static const char *const wishes[] = {"OMPI_MCA_hwloc_base_", "_mapping_policy=", "_rankfile="};
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++)
        if (find_in_process(getpid(), "environ", wishes[i]) != UNKNOWN)
            return false;
    return getenv("OMPI_MCA_orte_bound_at_launch") && number_in("OMPI_COMM_WORLD_SIZE") <= 2 &&
           omp_get_num_procs() <= THREADS_OF_A_CORE && omp_get_proc_bind() == omp_proc_bind_false;
}

static void take_cores_of(pid_t process) {
    cpu_set_t cores;
    if (sched_getaffinity(process, sizeof cores, &cores) == 0 &&
        sched_setaffinity(0, sizeof cores, &cores) == 0 && !getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(CPU_COUNT(&cores));
}

poisson_code poisson_ranks_start(int *rank, int *count) {
    if (!rank || !count)
        return POISSON_ERROR_INPUT;
    *rank = 0;
    *count = 1;
    const struct launcher *launcher = launchers;
    while (launcher->rank && number_in(launcher->rank) == UNKNOWN)
        launcher++;
    /* Starting MPI is slow without a launcher, and fatal in a process that a rank has started. */
    const pid_t parent = launcher->rank ? launching_process(launcher) : UNKNOWN;
    if (parent == UNKNOWN)
        return POISSON_OK;
    if (is_bound_unasked())
        take_cores_of(parent);
    const int launched = number_in(launcher->count);
    if (launched == 1 || (comm_start_job(rank, count) && *count > 1) || launched == UNKNOWN)
        return POISSON_OK;
    /* Each process would solve the whole problem, and write the same files. */
    *rank = number_in(launcher->rank);
    *count = launched;
    return POISSON_ERROR_MACHINE;
}
