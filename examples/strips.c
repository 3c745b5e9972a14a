/* A CPU strategy as a plugin: each thread sweeps strips of columns from bottom to top, so that the
 * rows above and below a point are still in its cache. `kernel.block` gives the strips' width.
 *
 *     cc -O3 -march=native -ffp-contract=off -fopenmp -fPIC -shared \
 *         $(pkg-config --cflags poisson) strips.c -o strips.so -lm
 *     poisson verify --plugin strips.so
 *     poisson poisson.cfg --plugin strips.so --set kernel.strategy=strips --set kernel.backend=cpu
 */
#include <stdio.h>

#include <poisson_strategy.h>

enum { USUAL_WIDTH = 128, MAX_WIDTH = 4096, POINTS_FOR_THREADS = 16384 };

static int count_strips(int points, int width) {
    return (points - 1) / width + 1;
}

/* Called for each level before anything is allocated: accept with an offer, or say why not. */
static bool query(const poisson_request *request, poisson_offer *offer) {
    const int width = request->block[0] ? request->block[0] : USUAL_WIDTH;
    if (width > MAX_WIDTH) {
        snprintf(offer->reason, sizeof offer->reason,
                 "strips of %d points would not stay in the cache; use at most %d", width,
                 MAX_WIDTH);
        return false;
    }
    offer->block[0] = width;
    offer->block[1] = offer->block[2] = 1;
    offer->depth = 1;
    offer->partials = count_strips(request->points[0], width);
    return true;
}

/* Returns the strip's part of the measure. The library's point update does the arithmetic, for
 * every precision, kind of coefficient and side: a strategy only decides the order. */
static double sweep_strip(const poisson_pass *pass, int strip) {
    const poisson_box *box = &pass->box;
    const int first = box->lo[0] + strip * pass->block[0];
    const int end = box->hi[0] - first < pass->block[0] ? box->hi[0] : first + pass->block[0];
    double part = 0.0;
    for (int z = box->lo[2]; z < box->hi[2]; z++)
        for (int y = box->lo[1]; y < box->hi[1]; y++)
            for (int x = first; x < end; x++)
                part = poisson_combine(pass->measure, part, poisson_sweep_point(pass, x, y, z));
    return part;
}

/* Multigrid's coarse levels are done sooner than other threads can be woken. */
static int threads_for(const poisson_pass *pass) {
    int64_t points = 1;
    for (int axis = 0; axis < 3; axis++)
        points *= pass->box.hi[axis] - pass->box.lo[axis];
    return points < POINTS_FOR_THREADS ? 1 : pass->threads;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    (void)plan; /* A table with `create` gets its private state here. */
    const int strips = count_strips(pass->box.hi[0] - pass->box.lo[0], pass->block[0]);
    *partials = strips;
    /* Passes that were queued beyond the converged one must leave its field alone. */
    if (*pass->stop)
        return NULL;
#pragma omp parallel for num_threads(threads_for(pass))
    for (int strip = 0; strip < strips; strip++) {
        const double part = sweep_strip(pass, strip);
        /* A part for each strip, not for each thread, makes the norm the same in every run. */
        if (pass->measure != POISSON_MEASURE_NONE)
            pass->partials[strip] = part;
    }
    return NULL;
}

static const poisson_strategy strips = {.size = sizeof(poisson_strategy),
                                        .name = "strips",
                                        .summary = "each thread sweeps strips of columns",
                                        .backend = POISSON_CPU,
                                        .options = POISSON_USES_BLOCK,
                                        .query = query,
                                        .relax = relax};

POISSON_PLUGIN(&strips);
