/* The transport over MPI. Its communicators abort on failure, so no call's result is checked. */
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <stdlib.h>

#include "parallel/link.h"

/* MPI counts in ints, so long messages go in pieces. */
enum { PIECE_BYTES = 1 << 30 };
enum { TAG_DOWNWARD, TAG_UPWARD, TAG_MESSAGE };

struct mpi_link {
    struct comm_link base;
    MPI_Comm ranks;
    int *starts, *lengths; /* One for each rank, for `share`. */
    MPI_Request requests[4];
};

static struct mpi_link *mpi_of(struct comm_link *link) {
    return (struct mpi_link *)link;
}

static bool mpi_is_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

static void free_link(struct mpi_link *mpi) {
    if (!mpi)
        return;
    free(mpi->base.gathered);
    free(mpi->starts);
    free(mpi->lengths);
    free(mpi);
}

static void mpi_close(struct comm_link *link) {
    if (mpi_is_running())
        MPI_Comm_free(&mpi_of(link)->ranks);
    free_link(mpi_of(link));
}

static int least_among(MPI_Comm ranks, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, ranks);
    return value;
}

static int mpi_least(struct comm_link *link, int value) {
    return least_among(mpi_of(link)->ranks, value);
}

static void mpi_sum_integers(struct comm_link *link, uint64_t *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, mpi_of(link)->ranks);
}

static int piece(size_t bytes, size_t done) {
    return bytes - done < PIECE_BYTES ? (int)(bytes - done) : PIECE_BYTES;
}

static void mpi_broadcast(struct comm_link *link, void *data, size_t bytes, int root) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, root, mpi_of(link)->ranks);
}

static void mpi_allgather(struct comm_link *link, const void *mine, void *all, size_t bytes) {
    MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, mpi_of(link)->ranks);
}

/* Counting in rows lets a message exceed 2 GB. The caller frees the type. */
static MPI_Datatype row_type(size_t row_bytes) {
    MPI_Datatype row;
    MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    return row;
}

static void mpi_share(struct comm_link *link, void *all, size_t row_bytes, int first, int rows) {
    struct mpi_link *mpi = mpi_of(link);
    MPI_Datatype row = row_type(row_bytes);
    mpi_allgather(link, &first, mpi->starts, sizeof first);
    mpi_allgather(link, &rows, mpi->lengths, sizeof rows);
    MPI_Allgatherv(MPI_IN_PLACE, 0, row, all, mpi->lengths, mpi->starts, row, mpi->ranks);
    MPI_Type_free(&row);
}

static void mpi_send(struct comm_link *link, const void *data, size_t bytes, int to) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Send((const char *)data + done, piece(bytes, done), MPI_BYTE, to, TAG_MESSAGE,
                 mpi_of(link)->ranks);
}

static void mpi_receive(struct comm_link *link, void *data, size_t bytes, int from) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Recv((char *)data + done, piece(bytes, done), MPI_BYTE, from, TAG_MESSAGE,
                 mpi_of(link)->ranks, MPI_STATUS_IGNORE);
}

/* The analyser cannot follow requests from one function to the next. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static void mpi_exchange_begin(struct comm_link *link, const struct comm_neighbour neighbours[2],
                               size_t row_bytes, int rows) {
    struct mpi_link *mpi = mpi_of(link);
    MPI_Datatype row = row_type(row_bytes);
    for (int above = 0; above < 2; above++) {
        const struct comm_neighbour *side = &neighbours[above];
        const int rank = side->rank == COMM_NOBODY ? MPI_PROC_NULL : side->rank;
        MPI_Irecv(side->receive, rows, row, rank, above ? TAG_DOWNWARD : TAG_UPWARD, mpi->ranks,
                  &mpi->requests[above]);
        MPI_Isend(side->send, rows, row, rank, above ? TAG_UPWARD : TAG_DOWNWARD, mpi->ranks,
                  &mpi->requests[2 + above]);
    }
    MPI_Type_free(&row);
}

static void mpi_exchange_end(struct comm_link *link) {
    MPI_Status statuses[4];
    MPI_Waitall(4, mpi_of(link)->requests, statuses);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static const struct link_type mpi_type = {.close = mpi_close,
                                          .least = mpi_least,
                                          .sum_integers = mpi_sum_integers,
                                          .broadcast = mpi_broadcast,
                                          .allgather = mpi_allgather,
                                          .share = mpi_share,
                                          .send = mpi_send,
                                          .receive = mpi_receive,
                                          .exchange_begin = mpi_exchange_begin,
                                          .exchange_end = mpi_exchange_end};

static bool mpi_takes_device_memory(void) {
#if (defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

static void find_place_on_node(struct comm *comm, MPI_Comm ranks) {
    MPI_Comm node;
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &comm->node_rank);
    MPI_Comm_size(node, &comm->node_count);
    MPI_Comm_free(&node);
}

/* NULL on every rank if any is out of memory. */
static struct mpi_link *new_link(MPI_Comm ranks, int count) {
    struct mpi_link *mpi = calloc(1, sizeof *mpi);
    if (mpi) {
        mpi->base.type = &mpi_type;
        mpi->base.gathered = calloc((size_t)count * LINK_VALUES, sizeof(double));
        mpi->starts = calloc(count, sizeof(int));
        mpi->lengths = calloc(count, sizeof(int));
    }
    const bool complete = mpi && mpi->base.gathered && mpi->starts && mpi->lengths;
    if (!least_among(ranks, complete) || !complete) {
        free_link(mpi);
        return NULL;
    }
    MPI_Comm_dup(ranks, &mpi->ranks);
    MPI_Comm_set_errhandler(mpi->ranks, MPI_ERRORS_ARE_FATAL);
    return mpi;
}

static bool open_on(struct comm *comm, MPI_Comm ranks, struct error *error) {
    int count = 1;
    MPI_Comm_size(ranks, &count);
    if (count == 1)
        return true;
    struct mpi_link *mpi = new_link(ranks, count);
    if (!mpi)
        return FAIL_MACHINE(error, "out of memory while joining %d ranks", count);
    comm->link = &mpi->base;
    comm->count = count;
    comm->takes_device_memory = mpi_takes_device_memory();
    MPI_Comm_rank(mpi->ranks, &comm->rank);
    find_place_on_node(comm, mpi->ranks);
    return true;
}

bool comm_open(struct comm *comm, int handle, struct error *error) {
    *comm = comm_alone;
    if (!mpi_is_running())
        return FAIL_INPUT(error, "MPI is not running; call MPI_Init before giving a communicator");
    MPI_Comm ranks = MPI_Comm_f2c(handle);
    /* Open MPI turns an unknown handle into a null pointer. */
    if (ranks == MPI_COMM_NULL || !ranks)
        return FAIL_INPUT(error, "the communicator is null or unknown; give one that holds this "
                                 "process");
    int between_groups = 0;
    MPI_Comm_test_inter(ranks, &between_groups);
    if (between_groups)
        return FAIL_INPUT(error, "an intercommunicator cannot share a grid; merge its groups");
    return open_on(comm, ranks, error);
}

bool comm_open_world(struct comm *comm, struct error *error) {
    *comm = comm_alone;
    return !mpi_is_running() || open_on(comm, MPI_COMM_WORLD, error);
}

bool job_start(int *rank, int *count) {
    int started = 0, provided = 0;
    MPI_Initialized(&started);
    if (!started)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (!mpi_is_running())
        return false;
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, count);
    return true;
}

void job_finish(void) {
    if (mpi_is_running())
        MPI_Finalize();
}

poisson_code job_agree(poisson_code code, char *message, size_t size) {
    if (!mpi_is_running())
        return code;
    int rank = 0, count = 1, agreed = (int)code;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    const int failed = least_among(MPI_COMM_WORLD, code == POISSON_OK ? count : rank);
    if (failed == count)
        return POISSON_OK;
    MPI_Bcast(&agreed, 1, MPI_INT, failed, MPI_COMM_WORLD);
    const int length = least_among(MPI_COMM_WORLD, message ? piece(size, 0) : 0);
    if (message && length > 0) {
        MPI_Bcast(message, length, MPI_CHAR, failed, MPI_COMM_WORLD);
        message[length - 1] = '\0';
    }
    return (poisson_code)agreed;
}
