#include "solve/jacobi/sweep_queue.h"

#include "base/clock.h"

enum {
    /* A stride covers about this many points, summed over its passes, so that the launch which
     * judges it hardly counts. */
    POINTS_PER_GPU_STRIDE = 1 << 23,
    POINTS_PER_CPU_STRIDE = 1 << 16,
    MOST_PASSES_PER_STRIDE = 16,
    MOST_STRIDES_PER_BATCH = 1 << 12,
    /* Even where no measure is needed, one in so many shows the progress. */
    STRIDES_PER_GLANCE = 32,
    BATCHES_IN_FLIGHT = 2
};

/* Long enough to hide the host's hiccups, and short enough for a prompt stop. */
static const double shortest_batch_seconds = 0.002, longest_batch_seconds = 0.02;

static int passes_per_stride(const struct partition *partition) {
    /* Ranks wait for each other after every pass in any case. */
    if (partition->comm->count > 1)
        return 1;
    const bool on_cpu = partition->backend->device.backend == POISSON_CPU;
    const double points = (double)box_points(partition->owned);
    const double passes = (on_cpu ? POINTS_PER_CPU_STRIDE : POINTS_PER_GPU_STRIDE) / points;
    return (int)fmax(1, fmin(passes, MOST_PASSES_PER_STRIDE));
}

size_t sweep_queue_bytes(const struct partition *partition, poisson_precision precision) {
    if (passes_per_stride(partition) == 1)
        return 0;
    return layout_length(&partition->layout) * precision_bytes(precision);
}

static struct backend *backend_of(const struct sweep_queue *queue) {
    return queue->level->partition->backend;
}

bool sweep_queue_open(struct sweep_queue *queue, struct level *level, struct error *error) {
    const int passes = passes_per_stride(level->partition);
    *queue = (struct sweep_queue){.level = level, .stride = passes * level->depth, .batch = 1};
    if (passes > 1 && level->long_passes)
        queue->stride = LONG_PASS;
    struct backend *backend = backend_of(queue);
    queue->monitor = backend_allocate(backend, sizeof(struct monitor), error);
    if (!queue->monitor)
        return false;
    queue->pinned =
        backend->type->allocate_pinned(backend, (BATCHES_IN_FLIGHT + 1) * sizeof(struct monitor));
    if (!queue->pinned)
        return FAIL_MACHINE(error, "out of pinned host memory");
    return passes == 1 || array_allocate(&queue->scratch, backend, &level->partition->layout,
                                         level->current.precision, error);
}

void sweep_queue_close(struct sweep_queue *queue) {
    if (!queue->monitor)
        return;
    struct backend *backend = backend_of(queue);
    array_release(&queue->scratch, backend, &queue->level->partition->layout);
    if (queue->pinned)
        backend->type->release_pinned(backend, queue->pinned);
    backend->type->release(backend, queue->monitor);
    queue->monitor = queue->pinned = NULL;
}

static void set_monitor(const struct sweep_queue *queue, struct monitor monitor) {
    struct backend *backend = backend_of(queue);
    queue->pinned[BATCHES_IN_FLIGHT] = monitor;
    backend->type->copy(backend, queue->monitor, &queue->pinned[BATCHES_IN_FLIGHT], sizeof monitor);
}

static void enqueue_stride(const struct sweep_queue *queue, poisson_measure measure, int sweeps) {
    const struct stride stride = {.sweeps = sweeps,
                                  .scratch = queue->scratch,
                                  .measure = measure,
                                  .monitor = queue->monitor,
                                  .recurs = sweeps == queue->stride};
    level_stride(queue->level, &stride);
}

void sweep_queue_rehearse(struct sweep_queue *queue, poisson_measure measure) {
    set_monitor(queue, (struct monitor){.stop = 1});
    /* Each stride swaps the grids, so there must be an even number. */
    for (int turn = 0; turn < 4; turn++)
        enqueue_stride(queue, turn < 2 ? measure : POISSON_MEASURE_NONE, queue->stride);
    const int depth = queue->level->depth;
    for (int sweeps = 1; sweeps < depth + (depth - 1) % 2; sweeps++)
        enqueue_stride(queue, measure, sweeps);
}

/* The sweeps in an order's first `strides` strides: only its last is short. */
static int64_t sweeps_in(const struct sweep_queue *queue, const struct sweep_order *order,
                         int64_t strides) {
    return strides * queue->stride < order->sweeps ? strides * queue->stride : order->sweeps;
}

static int length_of(const struct sweep_queue *queue, const struct sweep_order *order,
                     int64_t stride) {
    return (int)(sweeps_in(queue, order, stride + 1) - sweeps_in(queue, order, stride));
}

static poisson_measure measure_of(const struct sweep_queue *queue, const struct sweep_order *order,
                                  int64_t stride) {
    const int64_t end = sweeps_in(queue, order, stride + 1);
    const bool is_quiet = end <= order->quiet && end < order->sweeps && stride % STRIDES_PER_GLANCE;
    return is_quiet ? POISSON_MEASURE_NONE : order->measure;
}

static void enqueue_stride_of(const struct sweep_queue *queue, const struct sweep_order *order,
                              int64_t stride) {
    enqueue_stride(queue, measure_of(queue, order, stride), length_of(queue, order, stride));
}

/* The strides that it takes to make so many measures. */
static int64_t strides_until(const struct sweep_queue *queue, const struct sweep_order *order,
                             int64_t measures) {
    int64_t strides = 0;
    while (measures > 0)
        measures -= measure_of(queue, order, strides++) != POISSON_MEASURE_NONE;
    return strides;
}

static void conclude(const struct sweep_queue *queue, const struct sweep_order *order,
                     int64_t strides, struct sweep_outcome *outcome) {
    outcome->done = sweeps_in(queue, order, strides);
    outcome->last_stride = length_of(queue, order, strides - 1);
}

/* Batches of strides in the back end's queue, each followed by a copy of the monitor. */
struct batches {
    int64_t strides;                 /* Enqueued so far. */
    int64_t ends[BATCHES_IN_FLIGHT]; /* `strides` after each batch that is in flight. */
    int64_t sent, seen;              /* Batches. */
    double seen_at;                  /* When the latest was. */
};

static void send_batch(const struct sweep_queue *queue, const struct sweep_order *order,
                       struct batches *batches) {
    struct backend *backend = backend_of(queue);
    for (int i = 0; i < queue->batch && length_of(queue, order, batches->strides) > 0; i++)
        enqueue_stride_of(queue, order, batches->strides++);
    const int slot = (int)(batches->sent++ % BATCHES_IN_FLIGHT);
    batches->ends[slot] = batches->strides;
    backend->type->copy(backend, &queue->pinned[slot], queue->monitor, sizeof(struct monitor));
    backend->type->mark(backend, slot);
}

static void pace(struct sweep_queue *queue, struct batches *batches) {
    const double now = clock_seconds(), seconds = now - batches->seen_at;
    const bool more_was_queued = batches->sent > batches->seen;
    batches->seen_at = now;
    if (seconds < shortest_batch_seconds && more_was_queued &&
        queue->batch < MOST_STRIDES_PER_BATCH)
        queue->batch *= 2;
    else if (seconds > longest_batch_seconds && queue->batch > 1)
        queue->batch /= 2;
}

static bool run_alone(struct sweep_queue *queue, const struct sweep_order *order,
                      struct sweep_outcome *outcome, struct error *error) {
    struct backend *backend = backend_of(queue);
    struct batches batches = {.seen_at = clock_seconds()};
    struct monitor latest = {.threshold = order->threshold, .measured = NAN};
    set_monitor(queue, latest);
    for (bool going = true; going || batches.seen < batches.sent;) {
        while (going && batches.sent - batches.seen < BATCHES_IN_FLIGHT) {
            send_batch(queue, order, &batches);
            going = length_of(queue, order, batches.strides) > 0;
        }
        const int slot = (int)(batches.seen++ % BATCHES_IN_FLIGHT);
        backend->type->await(backend, slot);
        if (backend->failure.code != POISSON_OK)
            return backend_wait(backend, error);
        latest = queue->pinned[slot];
        pace(queue, &batches);
        if (!latest.stop && !outcome->interrupted)
            outcome->interrupted = order->poll(
                order->context, sweeps_in(queue, order, batches.ends[slot]), latest.measured);
        going = going && !latest.stop && !outcome->interrupted;
    }
    const int64_t ran = latest.stop ? strides_until(queue, order, latest.passes) : batches.strides;
    if ((batches.strides - ran) % 2)
        level_swap(queue->level);
    conclude(queue, order, ran, outcome);
    outcome->measured = latest.measured;
    outcome->flagged = latest.stop;
    return true;
}

/* Only all ranks together know the measure, and it must arrive before the next pass writes. One
 * reduction carries it, any failure, and any wish to stop. */
static bool run_in_step(struct sweep_queue *queue, const struct sweep_order *order,
                        struct sweep_outcome *outcome, struct error *error) {
    const struct partition *partition = queue->level->partition;
    enum { MEASURED, FAILED, INTERRUPTED, NEWS };
    bool wants_to_stop = order->poll(order->context, 0, NAN);
    int64_t strides = 0;
    do {
        set_monitor(queue, (struct monitor){.threshold = -1, .measured = NAN});
        const bool measures = measure_of(queue, order, strides) != POISSON_MEASURE_NONE;
        enqueue_stride_of(queue, order, strides++);
        const bool ok = backend_fetch(partition->backend, queue->pinned, queue->monitor,
                                      sizeof(struct monitor), error);
        double news[NEWS] = {ok ? queue->pinned->measured : NAN, !ok, wants_to_stop};
        if (order->measure == POISSON_MEASURE_MAX_CHANGE)
            comm_max(partition->comm, news, NEWS);
        else
            comm_sum(partition->comm, news, NEWS);
        if (news[FAILED] > 0)
            return comm_agree(partition->comm, ok, error);
        conclude(queue, order, strides, outcome);
        if (measures)
            outcome->measured = news[MEASURED];
        outcome->flagged =
            measures && (news[MEASURED] <= order->threshold || !isfinite(news[MEASURED]));
        outcome->interrupted = news[INTERRUPTED] > 0;
        if (outcome->flagged || outcome->interrupted || outcome->done == order->sweeps)
            return true;
        wants_to_stop = order->poll(order->context, outcome->done, outcome->measured);
    } while (true);
}

bool sweep_queue_run(struct sweep_queue *queue, const struct sweep_order *order,
                     struct sweep_outcome *outcome, struct error *error) {
    *outcome = (struct sweep_outcome){.measured = NAN};
    if (queue->level->partition->comm->count > 1)
        return run_in_step(queue, order, outcome, error);
    return run_alone(queue, order, outcome, error);
}
