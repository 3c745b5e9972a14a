/* The CPU back end. Its queue is the calling thread: work is done when the call returns. */
#include "backend.h"

#include <fenv.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu/machine.h"
#include "cpu/team.h"

enum {
    ALIGNMENT = 256,
    HUGE_PAGE = 2 << 20,
    LARGE_BYTES = 4 * HUGE_PAGE,
    BYTES_PER_PIECE = 1 << 16,
    /* Arrays that start at like addresses fight for the same cache sets, so each large one starts
     * this much further into its first page. */
    STAGGER = 16384 + 5 * ALIGNMENT,
    STAGGERS = 8
};

struct cpu_backend {
    struct backend base;
    int never;
    int entered; /* Calls of `enter` that have not been left. */
    unsigned large_allocations;
    fenv_t callers_modes[]; /* One for each thread. */
};

static void cpu_close(struct backend *backend) {
    free(backend);
}

/* A host built with -ffast-math flushes denormals, and so do the OpenMP threads that it started.
 * They are the ones that our loops, and those of plugins, will run on. */
static void cpu_enter(struct backend *backend, void *caller_stream) {
    (void)caller_stream;
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    if (cpu->entered++)
        return;
    /* Threads that join the team later inherit this thread's mode, and get its old one back. */
    fegetenv(&cpu->callers_modes[0]);
    for (int thread = 1; thread < backend->device.processors; thread++)
        cpu->callers_modes[thread] = cpu->callers_modes[0];
#pragma omp parallel num_threads(backend->device.processors)
    {
        fegetenv(&cpu->callers_modes[omp_get_thread_num()]);
        fesetenv(FE_DFL_ENV);
    }
}

static void cpu_leave(struct backend *backend, void *caller_stream) {
    (void)caller_stream;
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    if (--cpu->entered)
        return;
#pragma omp parallel num_threads(backend->device.processors)
    fesetenv(&cpu->callers_modes[omp_get_thread_num()]);
}

static size_t cpu_available(struct backend *backend) {
    return machine_available(backend->sharers);
}

struct fill {
    char *to;
    const char *from; /* NULL for zeros. */
    size_t bytes;
};

static void fill_piece(void *context, int64_t index) {
    const struct fill *fill = context;
    const size_t start = (size_t)index * BYTES_PER_PIECE, left = fill->bytes - start;
    const size_t bytes = left < BYTES_PER_PIECE ? left : BYTES_PER_PIECE;
    if (fill->from)
        memcpy(fill->to + start, fill->from + start, bytes);
    else
        memset(fill->to + start, 0, bytes);
}

static void cpu_copy(struct backend *backend, void *to, const void *from, size_t bytes) {
    struct fill fill = {to, from, bytes};
    team_share(team_size(backend->device.processors, (int64_t)(bytes / (2 * sizeof(double)))),
               divide_up((int64_t)bytes, BYTES_PER_PIECE), fill_piece, &fill);
}

static void cpu_zero(struct backend *backend, void *memory, size_t bytes) {
    cpu_copy(backend, memory, NULL, bytes);
}

/* The block's own address is kept just before the memory that is handed out. */
static void *cpu_reserve(struct backend *backend, size_t bytes) {
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    const bool large = bytes >= LARGE_BYTES;
    /* Linux would promise the memory, and kill the process that touches it. */
    if (large && bytes > machine_available(1))
        return NULL;
    const size_t lead = ALIGNMENT + (large ? cpu->large_allocations++ % STAGGERS * STAGGER : 0);
    void *block = NULL;
    if (posix_memalign(&block, large ? HUGE_PAGE : ALIGNMENT, lead + bytes) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (large)
        (void)madvise(block, lead + bytes, MADV_HUGEPAGE); /* Only a hint. */
#endif
    void **memory = (void **)((char *)block + lead);
    memory[-1] = block;
    return memory;
}

/* The threads that zero the pages are the ones that will use them, so they lie near those. */
static void *cpu_allocate(struct backend *backend, size_t bytes) {
    void *memory = cpu_reserve(backend, bytes);
    if (memory)
        cpu_zero(backend, memory, bytes);
    return memory;
}

static void cpu_release(struct backend *backend, void *memory) {
    (void)backend;
    if (memory)
        free(((void **)memory)[-1]);
}

static double combine_parts(poisson_measure measure, const double *partials, int64_t count) {
    double result = 0.0;
    for (int64_t part = 0; part < count; part++)
        result = poisson_combine(measure, result, partials[part]);
    return result;
}

static void cpu_judge(struct backend *backend, poisson_measure measure, const double *partials,
                      int64_t count, struct monitor *monitor) {
    (void)backend;
    if (monitor->stop)
        return;
    monitor->measured = combine_parts(measure, partials, count);
    monitor->passes++;
    monitor->stop = monitor->measured <= monitor->threshold || !isfinite(monitor->measured);
}

static void cpu_add_up(struct backend *backend, const double *partials, int64_t count,
                       double *sum) {
    (void)backend;
    *sum = combine_parts(POISSON_MEASURE_CHANGE, partials, count);
}

static void cpu_replay(struct backend *backend, struct recording **recording,
                       void (*enqueue)(void *context), void *context) {
    (void)backend, (void)recording;
    enqueue(context);
}

static void cpu_forget(struct backend *backend, struct recording *recording) {
    (void)backend, (void)recording;
}

static void cpu_pass_mark(struct backend *backend, int mark) {
    (void)backend, (void)mark;
}

static void cpu_finish(struct backend *backend) {
    (void)backend;
}

static const struct backend_type cpu_type = {.close = cpu_close,
                                             .enter = cpu_enter,
                                             .leave = cpu_leave,
                                             .available = cpu_available,
                                             .allocate = cpu_allocate,
                                             .release = cpu_release,
                                             .allocate_pinned = cpu_reserve,
                                             .release_pinned = cpu_release,
                                             .copy = cpu_copy,
                                             .zero = cpu_zero,
                                             .judge = cpu_judge,
                                             .add_up = cpu_add_up,
                                             .replay = cpu_replay,
                                             .forget = cpu_forget,
                                             .mark = cpu_pass_mark,
                                             .await = cpu_pass_mark,
                                             .finish = cpu_finish};

struct backend *cpu_backend_open(int threads, struct error *error) {
    const poisson_device device = machine_describe(threads);
    struct cpu_backend *cpu =
        allocate(1, sizeof *cpu + (size_t)device.processors * sizeof(fenv_t), error);
    if (!cpu)
        return NULL;
    cpu->base.type = &cpu_type;
    cpu->base.device = device;
    cpu->base.threads = device.processors;
    cpu->base.sharers = 1;
    cpu->base.never = &cpu->never;
    return &cpu->base;
}
