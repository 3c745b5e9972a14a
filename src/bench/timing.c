#include "bench/timing.h"

#include <stdlib.h>

#include "base/clock.h"

/* Long enough for the wait at a sample's end not to show. */
static const double SAMPLE_SECONDS = 0.01;
enum { MOST_UNITS = 1 << 20 };

poisson_timing bench_timing(const struct bench *bench, poisson_bench_case kind, const char *name,
                            poisson_precision precision, int dimensions, const int64_t size[3]) {
    const poisson_device *device = &bench->device;
    return (poisson_timing){.kind = kind,
                            .name = name,
                            .backend = device->backend,
                            .device = device->name,
                            .threads = device->backend == POISSON_CPU ? device->processors : 0,
                            .precision = precision,
                            .dimensions = dimensions,
                            .size = {size[0], size[1], dimensions == 3 ? size[2] : 1},
                            .residual = NAN,
                            .seconds = NAN,
                            .spread = NAN,
                            .glups = NAN,
                            .gigabytes_per_second = NAN,
                            .triad_ratio = NAN};
}

bool bench_publish(struct bench *bench, poisson_timing *timing) {
    if (bench->cancelled)
        return true;
    timing->triad_ratio = timing->gigabytes_per_second / bench->triad[timing->precision];
    bench->timed += !timing->skipped && timing->kind != POISSON_BENCH_TRIAD;
    if (timing->failure && bench->wrong.code == POISSON_OK)
        error_set(&bench->wrong, POISSON_ERROR_MACHINE, "%s is wrong on %s: %s",
                  timing->strategy ? timing->strategy : timing->name, timing->device,
                  timing->failure);
    bench->cancelled = bench->callback && bench->callback(bench->context, timing) != 0;
    return drawing_add(&bench->drawing, timing, &bench->error);
}

bool bench_skip(struct bench *bench, poisson_timing timing, const struct error *why) {
    if (bench->skip.code == POISSON_OK)
        bench->skip = *why;
    timing.skipped = why->message;
    return bench_publish(bench, &timing);
}

bool bench_is_late(const struct bench *bench, double seconds, struct error *why) {
    if (!bench->cancelled && clock_seconds() + seconds < bench->deadline)
        return false;
    error_set(why, POISSON_ERROR_MACHINE,
              "it does not fit in the limit of %g s; allow more seconds", bench->options.seconds);
    return true;
}

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void bench_summarise(const struct bench *bench, double *samples, poisson_timing *timing) {
    const int count = bench->options.repeats;
    qsort(samples, (size_t)count, sizeof *samples, compare_seconds);
    timing->seconds = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    timing->spread = (samples[count - 1] - samples[0]) / timing->seconds;
    timing->glups =
        1e-9 * (double)(timing->size[0] * timing->size[1] * timing->size[2]) / timing->seconds;
}

bool bench_sample(struct bench *bench, struct backend *backend, enqueue_units *enqueue,
                  void *context, int updates, poisson_timing *timing) {
    double samples[MOST_REPEATS];
    if (!backend_wait(backend, &bench->error))
        return false;
    /* Finding the count is the warm-up, which ends with a sample that leaves it as it was. As a
     * power of two it is all replayed from one recording. */
    int64_t count = 1;
    for (int taken = -1; taken < bench->options.repeats;) {
        const int64_t tried = count;
        const double start = clock_seconds();
        enqueue(context, count);
        if (!backend_wait(backend, &bench->error))
            return false;
        const double unit = (clock_seconds() - start) / (double)count;
        bench->padding += unit * (double)(count - 1);
        if (taken >= 0)
            samples[taken] = unit / updates;
        while (taken < 0 && count < MOST_UNITS && unit * (double)count < SAMPLE_SECONDS)
            count *= 2;
        taken += count == tried;
    }
    bench_summarise(bench, samples, timing);
    return true;
}
