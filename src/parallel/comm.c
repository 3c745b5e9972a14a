#include "parallel/comm.h"

#include <math.h>
#include <string.h>

#include "parallel/link.h"

const struct comm comm_alone = {.count = 1, .node_count = 1};

void comm_close(struct comm *comm) {
    if (comm->link)
        comm->link->type->close(comm->link);
    *comm = comm_alone;
}

/* The lowest rank whose flag is set, or the number of ranks. */
static int first_with(const struct comm *comm, bool flag) {
    const int mine = flag ? comm->rank : comm->count;
    return comm->link ? comm->link->type->least(comm->link, mine) : mine;
}

bool comm_all_succeeded(const struct comm *comm, bool ok, struct error *error) {
    const int failed = first_with(comm, !ok);
    if (failed == comm->count)
        return true;
    comm_broadcast(comm, error, sizeof *error, failed);
    return false;
}

bool comm_any(const struct comm *comm, bool flag) {
    return first_with(comm, flag) < comm->count;
}

static double add(double a, double b) {
    return a + b;
}

static double greater(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static double lesser(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

/* MPI's own reductions promise neither an order nor the same bits on every rank. */
static void reduce(const struct comm *comm, double *values, int count,
                   double (*join)(double, double)) {
    struct comm_link *link = comm->link;
    for (int start = 0; link && start < count; start += LINK_VALUES) {
        const int length = count - start < LINK_VALUES ? count - start : LINK_VALUES;
        link->type->allgather(link, values + start, link->gathered, length * sizeof(double));
        for (int i = 0; i < length; i++) {
            double result = link->gathered[i];
            for (int rank = 1; rank < comm->count; rank++)
                result = join(result, link->gathered[rank * length + i]);
            values[start + i] = result;
        }
    }
}

void comm_sum(const struct comm *comm, double *values, int count) {
    reduce(comm, values, count, add);
}

void comm_max(const struct comm *comm, double *values, int count) {
    reduce(comm, values, count, greater);
}

void comm_min(const struct comm *comm, double *values, int count) {
    reduce(comm, values, count, lesser);
}

void comm_sum_integers(const struct comm *comm, uint64_t *values, int count) {
    if (comm->link)
        comm->link->type->sum_integers(comm->link, values, count);
}

void comm_broadcast(const struct comm *comm, void *data, size_t bytes, int root) {
    if (comm->link)
        comm->link->type->broadcast(comm->link, data, bytes, root);
}

void comm_allgather(const struct comm *comm, const void *mine, void *all, size_t bytes) {
    if (comm->link)
        comm->link->type->allgather(comm->link, mine, all, bytes);
    else
        memcpy(all, mine, bytes);
}

void comm_share(const struct comm *comm, void *all, size_t row_bytes, int first, int rows) {
    if (comm->link)
        comm->link->type->share(comm->link, all, row_bytes, first, rows);
}

void comm_send(const struct comm *comm, const void *data, size_t bytes, int to) {
    comm->link->type->send(comm->link, data, bytes, to);
}

void comm_receive(const struct comm *comm, void *data, size_t bytes, int from) {
    comm->link->type->receive(comm->link, data, bytes, from);
}

void comm_exchange_begin(const struct comm *comm, const struct comm_neighbour neighbours[2],
                         size_t row_bytes, int rows) {
    comm->link->type->exchange_begin(comm->link, neighbours, row_bytes, rows);
}

void comm_exchange_end(const struct comm *comm) {
    comm->link->type->exchange_end(comm->link);
}
