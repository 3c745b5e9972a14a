/* Ranks over MPI. Its communicators abort on failure, so no call's result is checked. */
#include "parallel/comm.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "poisson_ranks.h"

/* MPI counts in ints, so long messages go in pieces. */
enum { PIECE_BYTES = 1 << 30, PIECE_VALUES = 256 };
enum { TAG_DOWNWARD, TAG_UPWARD, TAG_MESSAGE };

struct comm_link {
    MPI_Comm ranks;
    MPI_Request requests[4];
    int *starts, *lengths; /* One for each rank. */
    double *gathered;      /* PIECE_VALUES for each rank. */
};

static bool mpi_is_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

static int least_among(MPI_Comm ranks, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, ranks);
    return value;
}

static int piece(size_t bytes, size_t done) {
    return bytes - done < PIECE_BYTES ? (int)(bytes - done) : PIECE_BYTES;
}

/* Open MPI's query tells of its build before release 5, and of the transport in use only from then
 * on. MPICH's tells of the run. */
static bool mpi_surely_takes_device_memory(void) {
#if (MPIX_CUDA_AWARE_SUPPORT && OMPI_MAJOR_VERSION >= 5) || defined(MPIX_GPU_SUPPORT_CUDA)
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
}

static bool choose_memory(struct comm *comm, struct error *error) {
    const char *wish = getenv("POISSON_CUDA_AWARE_MPI");
    const bool given = wish && *wish;
    const bool takes = given ? strcmp(wish, "1") == 0 : mpi_surely_takes_device_memory();
    comm->takes_device_memory = !comm_any(comm, !takes);
    return !given || takes || strcmp(wish, "0") == 0 ||
           FAIL_INPUT(error,
                      "POISSON_CUDA_AWARE_MPI is \"%.20s\"; set it to 1 if this MPI takes device "
                      "memory, or to 0",
                      wish);
}

static void find_place_on_node(struct comm *comm) {
    MPI_Comm node;
    MPI_Comm_split_type(comm->link->ranks, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &comm->node_rank);
    MPI_Comm_size(node, &comm->node_count);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) /* The machine has more than it holds. */
        memset(&cores, 0xff, sizeof cores);
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
    comm->node_cores = CPU_COUNT(&cores);
    MPI_Comm_free(&node);
}

static bool open_on(struct comm *comm, MPI_Comm ranks, struct error *error) {
    int count = 1;
    MPI_Comm_size(ranks, &count);
    if (count == 1)
        return true;
    struct comm_link *link =
        calloc(1, sizeof *link + count * (PIECE_VALUES * sizeof(double) + 2 * sizeof(int)));
    if (!least_among(ranks, link != NULL) || !link) {
        free(link);
        return FAIL_MACHINE(error, "out of memory while joining %d ranks", count);
    }
    link->gathered = (double *)(link + 1);
    link->starts = (int *)(link->gathered + (size_t)count * PIECE_VALUES);
    link->lengths = link->starts + count;
    MPI_Comm_dup(ranks, &link->ranks);
    MPI_Comm_set_errhandler(link->ranks, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(link->ranks, &comm->rank);
    comm->link = link;
    comm->count = count;
    find_place_on_node(comm);
    if (comm_agree(comm, choose_memory(comm, error), error))
        return true;
    comm_close(comm);
    return false;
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

void comm_close(struct comm *comm) {
    if (comm->link && mpi_is_running())
        MPI_Comm_free(&comm->link->ranks);
    free(comm->link);
    *comm = comm_alone;
}

bool comm_all_succeeded(const struct comm *comm, bool ok, struct error *error) {
    if (!comm->link)
        return ok;
    const int failed = least_among(comm->link->ranks, ok ? comm->count : comm->rank);
    if (failed < comm->count)
        comm_broadcast(comm, error, sizeof *error, failed);
    return failed == comm->count;
}

unsigned comm_union(const struct comm *comm, unsigned bits) {
    if (comm->link)
        MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_UNSIGNED, MPI_BOR, comm->link->ranks);
    return bits;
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
    const struct comm_link *link = comm->link;
    for (int start = 0; link && start < count; start += PIECE_VALUES) {
        const int length = count - start < PIECE_VALUES ? count - start : PIECE_VALUES;
        MPI_Allgather(values + start, length, MPI_DOUBLE, link->gathered, length, MPI_DOUBLE,
                      link->ranks);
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
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, comm->link->ranks);
}

void comm_broadcast(const struct comm *comm, void *data, size_t bytes, int root) {
    for (size_t done = 0; comm->link && done < bytes; done += PIECE_BYTES)
        MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, root, comm->link->ranks);
}

/* Counting in rows lets a message exceed 2 GB. The caller frees the type. */
static MPI_Datatype row_type(size_t row_bytes) {
    MPI_Datatype row;
    MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    return row;
}

void comm_share(const struct comm *comm, void *all, size_t row_bytes, int first, int rows) {
    const struct comm_link *link = comm->link;
    if (!link)
        return;
    MPI_Datatype row = row_type(row_bytes);
    MPI_Allgather(&first, 1, MPI_INT, link->starts, 1, MPI_INT, link->ranks);
    MPI_Allgather(&rows, 1, MPI_INT, link->lengths, 1, MPI_INT, link->ranks);
    MPI_Allgatherv(MPI_IN_PLACE, 0, row, all, link->lengths, link->starts, row, link->ranks);
    MPI_Type_free(&row);
}

void comm_send(const struct comm *comm, const void *data, size_t bytes, int to) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Send((const char *)data + done, piece(bytes, done), MPI_BYTE, to, TAG_MESSAGE,
                 comm->link->ranks);
}

void comm_receive(const struct comm *comm, void *data, size_t bytes, int from) {
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Recv((char *)data + done, piece(bytes, done), MPI_BYTE, from, TAG_MESSAGE,
                 comm->link->ranks, MPI_STATUS_IGNORE);
}

/* The analyser cannot follow requests from one function to the next. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
void comm_exchange_begin(const struct comm *comm, const struct comm_neighbour neighbours[2],
                         size_t row_bytes, int rows) {
    struct comm_link *link = comm->link;
    MPI_Datatype row = row_type(row_bytes);
    for (int above = 0; above < 2; above++) {
        const struct comm_neighbour *side = &neighbours[above];
        const int rank = side->rank == COMM_NOBODY ? MPI_PROC_NULL : side->rank;
        MPI_Irecv(side->receive, rows, row, rank, above ? TAG_DOWNWARD : TAG_UPWARD, link->ranks,
                  &link->requests[above]);
        MPI_Isend(side->send, rows, row, rank, above ? TAG_UPWARD : TAG_DOWNWARD, link->ranks,
                  &link->requests[2 + above]);
    }
    MPI_Type_free(&row);
}

void comm_exchange_end(const struct comm *comm) {
    MPI_Status statuses[4];
    MPI_Waitall(4, comm->link->requests, statuses);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

bool comm_start_job(int *rank, int *count) {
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

/* It allocates nothing, so it cannot fail itself. */
poisson_code poisson_ranks_agree(poisson_code code, char *message, size_t size) {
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

void poisson_ranks_finish(void) {
    if (mpi_is_running())
        MPI_Finalize();
}
