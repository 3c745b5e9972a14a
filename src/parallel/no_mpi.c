/* A build without MPI: every process is one rank on its own, with nobody to talk to. */
#include "parallel/comm.h"

#include "poisson_ranks.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

bool comm_open(struct comm *comm, int handle, struct error *error) {
    *comm = comm_alone;
    return FAIL_MACHINE(error, "this build has no MPI; install one and build again");
}

bool comm_open_world(struct comm *comm, struct error *error) {
    *comm = comm_alone;
    return true;
}

bool comm_start_job(int *rank, int *count) {
    return false;
}

bool comm_all_succeeded(const struct comm *comm, bool ok, struct error *error) {
    return ok;
}

unsigned comm_union(const struct comm *comm, unsigned bits) {
    return bits;
}

poisson_code poisson_ranks_agree(poisson_code code, char *message, size_t size) {
    return code;
}

void poisson_ranks_finish(void) {}
void comm_close(struct comm *comm) {}
void comm_sum(const struct comm *comm, double *values, int count) {}
void comm_max(const struct comm *comm, double *values, int count) {}
void comm_min(const struct comm *comm, double *values, int count) {}
void comm_sum_integers(const struct comm *comm, uint64_t *values, int count) {}
void comm_broadcast(const struct comm *comm, void *data, size_t bytes, int root) {}
void comm_share(const struct comm *comm, void *all, size_t row_bytes, int first, int rows) {}
void comm_send(const struct comm *comm, const void *data, size_t bytes, int to) {}
void comm_receive(const struct comm *comm, void *data, size_t bytes, int from) {}
void comm_exchange_begin(const struct comm *comm, const struct comm_neighbour neighbours[2],
                         size_t row_bytes, int rows) {}
void comm_exchange_end(const struct comm *comm) {}
/* NOLINTEND(misc-unused-parameters) */
