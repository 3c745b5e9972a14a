/* Starting MPI is slow, so it is done only where a launcher has left its mark. */
#include <limits.h>
#include <stdlib.h>

#include "parallel/link.h"
#include "poisson_ranks.h"

static const struct launcher {
    const char *rank, *count; /* Names of environment variables. */
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},              /* MPICH, Intel MPI, Cray, srun --mpi=pmi2. */
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}, /* Other launchers with PMIx do not give the count. */
};

enum { UNKNOWN = -1 };

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    if (!text)
        return UNKNOWN;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > INT_MAX ? UNKNOWN : (int)number;
}

/* Whether this process may be one of several. */
static bool was_launched(int *rank, int *count) {
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        *rank = number_in(launchers[i].rank);
        *count = number_in(launchers[i].count);
        if (*rank != UNKNOWN)
            return *count != 1;
    }
    return false;
}

poisson_code poisson_ranks_start(int *rank, int *count) {
    if (!rank || !count)
        return POISSON_ERROR_INPUT;
    *rank = 0;
    *count = 1;
    int launched_rank = 0, launched_count = 1;
    if (!was_launched(&launched_rank, &launched_count))
        return POISSON_OK;
    if ((job_start(rank, count) && *count > 1) || launched_count == UNKNOWN)
        return POISSON_OK;
    /* Each process would solve the whole problem, and write the same files. */
    *rank = launched_rank;
    *count = launched_count;
    return POISSON_ERROR_MACHINE;
}

poisson_code poisson_ranks_agree(poisson_code code, char *message, size_t size) {
    return job_agree(code, message, size);
}

void poisson_ranks_finish(void) {
    job_finish();
}
