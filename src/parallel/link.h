/* What a communicator of several ranks needs from its transport. */
#ifndef PARALLEL_LINK_H
#define PARALLEL_LINK_H

#include "parallel/comm.h"

/* The entries do what their namesakes in comm.h do. */
struct link_type {
    void (*close)(struct comm_link *link);
    int (*least)(struct comm_link *link, int value);
    void (*sum_integers)(struct comm_link *link, uint64_t *values, int count);
    void (*broadcast)(struct comm_link *link, void *data, size_t bytes, int root);
    void (*allgather)(struct comm_link *link, const void *mine, void *all, size_t bytes);
    void (*share)(struct comm_link *link, void *all, size_t row_bytes, int first, int rows);
    void (*send)(struct comm_link *link, const void *data, size_t bytes, int to);
    void (*receive)(struct comm_link *link, void *data, size_t bytes, int from);
    void (*exchange_begin)(struct comm_link *link, const struct comm_neighbour neighbours[2],
                           size_t row_bytes, int rows);
    void (*exchange_end)(struct comm_link *link);
};

enum { LINK_VALUES = 256 };

struct comm_link {
    const struct link_type *type;
    double *gathered; /* Room for LINK_VALUES from each rank. */
};

/* Starts the transport unless it runs, and gives this process's place in the job. */
bool job_start(int *rank, int *count);
void job_finish(void);
/* comm_agree() among all ranks of the job. It allocates nothing, so it cannot fail itself. */
poisson_code job_agree(poisson_code code, char *message, size_t size);

#endif
