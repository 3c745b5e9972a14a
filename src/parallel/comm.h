/* The processes that share a grid. Only this layer knows MPI; with one rank it does no work.
 *
 * Every function is collective unless it says otherwise, and takes host memory. A failure of MPI
 * itself ends the job, because no rank could tell the others.
 */
#ifndef PARALLEL_COMM_H
#define PARALLEL_COMM_H

#include <stdint.h>

#include "base/error.h"

struct comm {
    int rank, count;
    int node_rank, node_count; /* Among the ranks that share this machine. */
    int node_cores;            /* That those may run on, together; 0 with one rank. */
    bool takes_device_memory;  /* The MPI is known to be CUDA-aware. */
    struct comm_link *link;    /* NULL with one rank. */
};

/* One rank on its own. It need not be closed. */
static const struct comm comm_alone = {.count = 1, .node_count = 1};

/* Starts MPI unless it runs, and gives this process's place in the job; false without MPI. */
bool comm_start_job(int *rank, int *count);

/* Joins the ranks of an MPI communicator, given by its Fortran handle, on a private copy of it.
 * After a failure, and after comm_close(), `*comm` is one rank on its own. */
bool comm_open(struct comm *comm, int handle, struct error *error);
/* The same for all ranks of the job; for one rank on its own if MPI has not been started. */
bool comm_open_world(struct comm *comm, struct error *error);
void comm_close(struct comm *comm);

/* Whether `ok` holds on every rank. If not, all get the error of the lowest rank that failed. */
bool comm_all_succeeded(const struct comm *comm, bool ok, struct error *error);
/* The same, in a form that lets the analyser see that a rank which failed gets false. */
static inline bool comm_agree(const struct comm *comm, bool ok, struct error *error) {
    return comm_all_succeeded(comm, ok, error) && ok;
}

/* The bits that any rank has set. */
unsigned comm_union(const struct comm *comm, unsigned bits);
static inline bool comm_any(const struct comm *comm, bool flag) {
    return comm_union(comm, flag) != 0;
}

/* In place, and in the order of the ranks, so all get the same bits. A NaN survives. */
void comm_sum(const struct comm *comm, double *values, int count);
void comm_max(const struct comm *comm, double *values, int count);
void comm_min(const struct comm *comm, double *values, int count);
/* Exact, modulo 2^64: for counts and hashes. */
void comm_sum_integers(const struct comm *comm, uint64_t *values, int count);

void comm_broadcast(const struct comm *comm, void *data, size_t bytes, int root);
/* In place, for shares of any size: each rank has filled `rows` of `all` from `first` on, and gets
 * what the others filled. */
void comm_share(const struct comm *comm, void *all, size_t row_bytes, int first, int rows);

/* Between two different ranks, in order. They block, and only those two call them. */
void comm_send(const struct comm *comm, const void *data, size_t bytes, int to);
void comm_receive(const struct comm *comm, void *data, size_t bytes, int from);

enum { COMM_NOBODY = -1 };

/* One side of a slab. The memory may be a device's if the communicator takes that. */
struct comm_neighbour {
    int rank; /* Or COMM_NOBODY. */
    const void *send;
    void *receive;
};

/* Starts to swap `rows` rows with the neighbours below and above, which may be the same rank. Only
 * one exchange can be under way. */
void comm_exchange_begin(const struct comm *comm, const struct comm_neighbour neighbours[2],
                         size_t row_bytes, int rows);
void comm_exchange_end(const struct comm *comm);

#endif
