#include "bench/triads.h"

#include <float.h>

#include "base/clock.h"
#include "operations/bench.h"

enum { A, B, C, ARRAYS, CACHES_PER_ARRAY = 4, LEAST_BYTES = 1 << 26, MOST_BYTES = 1 << 30 };

static const struct formula_of_triad {
    const char *name;
    double power;
} formulas[] = {{"A = B + s*C", 1}, {"A = B + s*C^3", 3}, {"A = B + s*C^3.75", 3.75}};

struct triad_job {
    struct backend *backend;
    poisson_precision precision;
    poisson_layout layout;
    struct array arrays[ARRAYS];
    double *error; /* In the back end's memory. */
    double power;
};

static const double FACTOR = 0.75, LONGEST_SECONDS = 0.2;

#define RUN_TRIAD(name)                                                                            \
    (job->precision == POISSON_FLOAT32                                                             \
         ? run_##name##_f32(job->backend, packs, &(struct name##_f32_args){triad})                 \
         : run_##name##_f64(job->backend, packs, &(struct name##_f64_args){triad}))

static void enqueue_triads(void *context, int64_t count) {
    const struct triad_job *job = context;
    const struct triad triad = {job->arrays[A].origin, job->arrays[B].origin, job->arrays[C].origin,
                                FACTOR};
    const poisson_box packs = {{0}, {TRIAD_ROW_BYTES / TRIAD_PACK_BYTES, job->layout.size[1], 1}};
    for (; count > 0; count--)
        if (job->power == 1)
            RUN_TRIAD(triad);
        else if (job->power == 3)
            RUN_TRIAD(cube_triad);
        else
            RUN_TRIAD(power_triad);
}

static bool check_triad(struct bench *bench, const struct triad_job *job, poisson_timing *timing) {
    const struct triad_error_args args = {job->layout,    job->arrays[A], job->arrays[B],
                                          job->arrays[C], FACTOR,         job->power};
    double error;
    run_triad_error(job->backend, layout_box(&job->layout), &args, job->error);
    if (!backend_fetch(job->backend, &error, job->error, sizeof error, &bench->error))
        return false;
    if (!(error < 16 * (job->precision == POISSON_FLOAT32 ? FLT_EPSILON : DBL_EPSILON)))
        timing->failure = "its values differ from the formula's by more than rounding";
    return true;
}

/* A triad that arithmetic limits has the same rate on fewer rows, and would take long on all. */
static bool shorten_if_slow(struct triad_job *job, struct error *error) {
    const int rows = job->layout.size[1], tried = 1 + rows / 32;
    double seconds = 0;
    job->layout.size[1] = tried;
    for (int round = 0; round < 2; round++) { /* The first loads the kernel. */
        const double start = clock_seconds();
        enqueue_triads(job, 1);
        if (!backend_wait(job->backend, error))
            return false;
        seconds = clock_seconds() - start;
    }
    job->layout.size[1] = (int)fmin(rows, fmax(tried, tried * LONGEST_SECONDS / seconds));
    return true;
}

static bool time_triad(struct bench *bench, struct triad_job *job,
                       const struct formula_of_triad *formula) {
    job->power = formula->power;
    if (formula->power > 1 && !shorten_if_slow(job, &bench->error))
        return false;
    poisson_timing timing =
        bench_timing(bench, POISSON_BENCH_TRIAD, formula->name, job->precision, 1,
                     (const int64_t[3]){box_points(layout_box(&job->layout)), 1});
    struct error why;
    if (bench_is_late(bench, 0, &why))
        return bench_skip(bench, timing, &why);
    if (!bench_sample(bench, job->backend, enqueue_triads, job, 1, &timing) ||
        !check_triad(bench, job, &timing))
        return false;
    timing.gigabytes_per_second = timing.glups * ARRAYS * (double)precision_bytes(job->precision);
    if (formula->power == 1)
        bench->triad[job->precision] = timing.gigabytes_per_second;
    return bench_publish(bench, &timing);
}

/* Far more than the cache holds, in at most half the free memory. A GPU gets the most, so that the
 * start and the end of a launch do not show. */
static int count_rows(struct backend *backend) {
    const poisson_device *device = &backend->device;
    /* A few threads reach only their part of a large processor's cache. */
    const double wanted = device->backend == POISSON_CUDA
                              ? MOST_BYTES
                              : fmin(CACHES_PER_ARRAY * (double)device->cache,
                                     (double)LEAST_BYTES * device->processors);
    const double room = (double)backend->type->available(backend) / (2 * ARRAYS);
    return 1 + (int)(fmin(fmin(fmax(wanted, LEAST_BYTES), MOST_BYTES), room) / TRIAD_ROW_BYTES);
}

static bool make_arrays(struct triad_job *job, struct error *error) {
    const size_t bytes = (size_t)job->layout.size[1] * TRIAD_ROW_BYTES;
    for (int i = 0; i < ARRAYS; i++) {
        job->arrays[i] =
            (struct array){backend_allocate(job->backend, bytes, error), job->precision};
        if (!job->arrays[i].origin)
            return false;
        run_fill_noise(job->backend, layout_box(&job->layout),
                       &(struct fill_noise_args){job->layout, job->arrays[i], NULL, i, .mean = 2});
    }
    job->error = backend_allocate(job->backend, sizeof *job->error, error);
    return job->error != NULL;
}

bool time_triads(struct bench *bench, struct backend *backend, poisson_precision precision) {
    const int width = TRIAD_ROW_BYTES / (int)precision_bytes(precision);
    struct triad_job job = {
        .backend = backend,
        .precision = precision,
        .layout = {.dimensions = 2, .size = {width, count_rows(backend), 1}, .stride = {1, width}}};
    bool ok = make_arrays(&job, &bench->error);
    for (size_t i = 0; ok && i < sizeof formulas / sizeof *formulas; i++)
        ok = time_triad(bench, &job, &formulas[i]);
    backend->type->finish(backend);
    for (int i = 0; i < ARRAYS && job.arrays[i].origin; i++)
        backend->type->release(backend, job.arrays[i].origin);
    if (job.error)
        backend->type->release(backend, job.error);
    return ok;
}
