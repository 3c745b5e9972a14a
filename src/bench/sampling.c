/* Warm-up, repeats, median and spread. */
#include <stdlib.h>

#include "base/clock.h"
#include "bench/bench.h"

/* Long enough for the wait at a sample's end not to show. */
static const double SAMPLE_SECONDS = 0.01;
enum { MOST_UNITS = 1 << 20 };

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void summarise_samples(const struct bench *bench, double *samples, poisson_timing *timing) {
    const int count = bench->options.repeats;
    qsort(samples, (size_t)count, sizeof *samples, compare_seconds);
    timing->seconds = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    timing->spread = (samples[count - 1] - samples[0]) / timing->seconds;
}

struct sampler {
    struct bench *bench;
    struct backend *backend;
    enqueue_units *enqueue;
    void *context;
};

/* Gives the seconds for one unit. */
static bool take_sample(const struct sampler *sampler, int64_t count, double *seconds) {
    const double start = clock_seconds();
    sampler->enqueue(sampler->context, count);
    const bool ok = backend_wait(sampler->backend, sampler->bench->error);
    *seconds = (clock_seconds() - start) / (double)count;
    sampler->bench->padding += *seconds * (double)(count - 1);
    return ok;
}

bool sample_queue(struct bench *bench, struct backend *backend, enqueue_units *enqueue,
                  void *context, poisson_timing *timing) {
    const struct sampler sampler = {bench, backend, enqueue, context};
    double samples[MOST_REPEATS];
    if (!backend_wait(backend, bench->error))
        return false;
    /* Finding the count is the warm-up. As a power of two it is all replayed from one recording. */
    int64_t count = 1;
    for (int64_t tried = 0; tried != count;) {
        tried = count;
        if (!take_sample(&sampler, count, samples))
            return false;
        while (count < MOST_UNITS && samples[0] * (double)count < SAMPLE_SECONDS)
            count *= 2;
    }
    for (int i = 0; i < bench->options.repeats; i++)
        if (!take_sample(&sampler, count, &samples[i]))
            return false;
    summarise_samples(bench, samples, timing);
    return true;
}
