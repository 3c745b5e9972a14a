/* A build without MPI: every process is one rank on its own. */
#include "parallel/link.h"

bool comm_open(struct comm *comm, int handle, struct error *error) {
    (void)handle;
    *comm = comm_alone;
    return FAIL_MACHINE(error, "this build has no MPI; install one and build again");
}

bool comm_open_world(struct comm *comm, struct error *error) {
    (void)error;
    *comm = comm_alone;
    return true;
}

bool job_start(int *rank, int *count) {
    (void)rank, (void)count;
    return false;
}

void job_finish(void) {}

poisson_code job_agree(poisson_code code, char *message, size_t size) {
    (void)message, (void)size;
    return code;
}
