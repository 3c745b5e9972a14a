/* Times bare sweeps. All variants work on the arrays of one set-up. */
#include <string.h>

#include "bench/bench.h"
#include "mesh/halo.h"
#include "operations/bench.h"

enum { MOST_CHECKED_SWEEPS = POISSON_MAX_DEPTH + 1 };

struct fingerprint {
    double sums[2];
};

struct track {
    const struct contest *contest;
    const struct level *model;  /* The simulation's own. */
    struct partition partition; /* Likewise, but it allows any depth that needs no halo. */
    struct fingerprint *found;  /* In the back end's memory. */
    struct fingerprint expected[MOST_CHECKED_SWEEPS + 1]; /* After so many sweeps. */
};

void fill_with_noise(const poisson_simulation *simulation, struct array array, int seed) {
    const struct partition *partition = &simulation->work.partition;
    const struct fill_noise_args args = {partition->layout, array,
                                         simulation->work.problem.matrix.region, seed, 0};
    run_fill_noise(partition->backend, layout_box(&partition->layout), &args);
    halo_fill(partition, array);
}

/* The other grid gets noise too, so that no variant inherits right values from the last. */
static void restart(const struct track *track, const struct level *level) {
    fill_with_noise(track->contest->simulation, level->current, FIELD_SEED);
    fill_with_noise(track->contest->simulation, level->spare, STALE_SEED);
}

static bool take_fingerprint(const struct track *track, struct array array,
                             struct fingerprint *print) {
    const struct partition *partition = &track->partition;
    run_fingerprint(partition->backend, layout_box(&partition->layout),
                    &(struct fingerprint_args){partition->layout, array}, track->found->sums);
    return backend_fetch(partition->backend, print, track->found, sizeof *print,
                         track->contest->bench->error);
}

/* A full pass and a short one; or a long pass. */
static int checked_sweeps(const struct track *track, const struct variant *variant) {
    const int depth = variant->plan.offer.depth;
    return 1 + (depth < track->partition.depth ? depth : track->partition.depth);
}

static bool run_reference(struct track *track) {
    bool wanted[MOST_CHECKED_SWEEPS + 1] = {false};
    int last = 0;
    for (int i = 0; i < track->contest->count; i++) {
        const int sweeps = checked_sweeps(track, &track->contest->variants[i]);
        wanted[sweeps] = true;
        last = sweeps > last ? sweeps : last;
    }
    struct level level = *track->model;
    restart(track, &level);
    for (int sweep = 1; sweep <= last; sweep++) {
        const struct plain_sweep_args args = {level_pass(&level, 1, NULL)};
        run_plain_sweep(track->partition.backend, args.pass.box, &args);
        level_swap(&level);
        halo_fill(&track->partition, level.current);
        if (wanted[sweep] && !take_fingerprint(track, level.current, &track->expected[sweep]))
            return false;
    }
    return true;
}

static void enqueue_passes(void *context, int64_t count) {
    struct level *level = context;
    level_advance(level, count * level->depth);
}

static bool check_and_time(const struct track *track, struct level *level, int sweeps,
                           poisson_timing *timing) {
    struct fingerprint print;
    restart(track, level);
    level_advance(level, sweeps);
    if (!take_fingerprint(track, level->current, &print))
        return false;
    const double *expected = track->expected[sweeps].sums;
    if (print.sums[0] != expected[0] || print.sums[1] != expected[1])
        timing->failure = "its field differs from the reference's; poisson verify says more";
    if (!sample_queue(track->contest->bench, track->partition.backend, enqueue_passes, level,
                      timing))
        return false;
    const int64_t *size = timing->size;
    timing->depth = level->depth;
    timing->seconds /= level->depth;
    timing->glups = 1e-9 * (double)(size[0] * size[1] * size[2]) / timing->seconds;
    timing->gigabytes_per_second =
        timing->glups * bytes_per_update(&track->contest->simulation->work.solver);
    return true;
}

static bool time_variant(const struct track *track, const struct variant *variant) {
    struct bench *bench = track->contest->bench;
    poisson_timing timing = variant_timing(track->contest, variant);
    struct plan plan = variant->plan;
    struct error why;
    if ((variant != track->contest->variants && bench_is_late(bench, 0, &why)) ||
        !plan_create(&plan, &why))
        return bench_skip(bench, timing, &why);
    struct level level;
    bool ok = level_open(&level, &track->partition, &plan, bench->error);
    if (ok) {
        level.stencil = track->model->stencil;
        level.current = track->model->current;
        level.spare = track->model->spare;
        level.source = track->model->source;
        level.source_inside = track->model->source_inside;
        level.weight = track->model->weight;
        ok = check_and_time(track, &level, checked_sweeps(track, variant), &timing);
    }
    track->partition.backend->type->finish(track->partition.backend);
    level_close(&level);
    plan_destroy(&plan);
    return ok && bench_publish(bench, &timing);
}

bool time_sweeps(const struct contest *contest) {
    struct workspace *work = &contest->simulation->work;
    struct backend *backend = work->partition.backend;
    struct track track = {contest, &work->solver.level, .partition = work->partition};
    if (partition_is_enclosed(&work->partition))
        track.partition.depth = POISSON_MAX_DEPTH;
    /* An implicit step has no right-hand side before it is taken. */
    if (contest->blank.kind == POISSON_BENCH_JACOBI || workspace_is_implicit(work))
        fill_with_noise(contest->simulation, track.model->source, SOURCE_SEED);
    track.found = backend_allocate(backend, sizeof *track.found, contest->bench->error);
    if (!track.found)
        return false;
    bool ok = run_reference(&track);
    for (int i = 0; ok && i < contest->count; i++)
        ok = time_variant(&track, &contest->variants[i]);
    backend->type->release(backend, track.found);
    return ok;
}
