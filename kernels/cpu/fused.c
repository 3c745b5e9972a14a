/* `fused` on the CPU: n sweeps u_k = u_(k-1) + step (b - A u_(k-1)) in one trip through memory.
 *
 * Slice j of sweep k needs only slices j - 1 to j + 1 of sweep k - 1, so the sweeps can follow each
 * other one slice apart while the data are in the cache. Each thread takes such a wavefront through
 * tiles of its own, which overlap by n - k points in sweep k. This is the 3.5-D blocking of Nguyen,
 * Satish, Chhugani, Kim and Dubey (SC 2010). Loads from the private caches then set the limit.
 */
#include <stdlib.h>
#include <string.h>

#include "cpu/wavefront/march.h"

enum {
    MAX_DEPTH_3D = 8,        /* Beyond that the overlap of planes in a cache outweighs the tile. */
    MAX_TRANSFER_SWEEPS = 8, /* A smoother's passes are short, and get tiles with room for more. */
    PAGE = 4096              /* Prefetchers stay within one, so threads should not share any. */
};

struct fused_plan {
    const struct stage_loops *loops;
    struct tile_shape shape, repeating;
    bool transfers;
    int threads;
    size_t workspace; /* The bytes for each thread. */
    char *workspaces;
    char *zeros; /* A row, with PAGE bytes before it. */
};

static bool serves_transfers(const poisson_request *request) {
    return request->form == POISSON_FORM_DAMPED && request->max_sweeps <= MAX_TRANSFER_SWEEPS;
}

static bool query(const poisson_request *request, poisson_offer *offer) {
    const int most =
        min_int(request->max_sweeps, request->dimensions == 3 ? MAX_DEPTH_3D : POISSON_MAX_DEPTH);
    if (request->depth)
        offer->depth = min_int(request->depth, most);
    else
        offer->depth = serves_transfers(request) ? most : best_depth(request, most);
    const struct tile_shape shape = tile_shape_for(request, offer->depth);
    offer->block[0] = shape.size[0];
    offer->block[1] = request->dimensions == 3 ? shape.size[1] : shape.batch;
    offer->block[2] = 1;
    offer->partials = request->device.processors;
    return true;
}

static const struct stage_loops *loops_for(const poisson_request *request) {
    const bool single = request->precision == POISSON_FLOAT32;
    if (request->device.capability >= CPU_AVX512)
        return single ? &stage_loops_avx512_f32 : &stage_loops_avx512_f64;
    if (request->device.capability >= CPU_AVX2)
        return single ? &stage_loops_avx2_f32 : &stage_loops_avx2_f64;
    return single ? &stage_loops_portable_f32 : &stage_loops_portable_f64;
}

static size_t whole_pages(size_t bytes) {
    return (bytes + PAGE - 1) / PAGE * PAGE;
}

static size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static void destroy(void *state) {
    struct fused_plan *plan = state;
    free(plan->workspaces);
    free(plan->zeros);
    free(plan);
}

static const char *create(const poisson_request *request, const poisson_offer *offer,
                          void **state) {
    struct fused_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return "out of memory";
    plan->loops = loops_for(request);
    plan->transfers = serves_transfers(request);
    plan->shape = tile_shape_for(request, offer->depth + (plan->transfers ? TRANSFER_STAGES : 0));
    plan->repeating = repeating_shape_for(request, plan->shape.stages);
    plan->threads = request->device.processors;
    plan->workspace = whole_pages(max_size(march_workspace(&plan->shape, request->precision),
                                           march_workspace(&plan->repeating, request->precision)));
    plan->workspaces = aligned_alloc(PAGE, plan->workspace * (size_t)plan->threads);
    const size_t zeros =
        whole_pages((size_t)request->points[0] * precision_bytes(request->precision)) + 2 * PAGE;
    plan->zeros = aligned_alloc(PAGE, zeros);
    if (!plan->workspaces || !plan->zeros) {
        destroy(plan);
        return "out of memory";
    }
    memset(plan->zeros, 0, zeros);
    *state = plan;
    return NULL;
}

#define SWAP_Y_AND_Z(type, values)                                                                 \
    do {                                                                                           \
        const type along_y = (values)[1];                                                          \
        (values)[1] = (values)[2];                                                                 \
        (values)[2] = along_y;                                                                     \
    } while (0)

static void stand_layout(poisson_layout *layout) {
    SWAP_Y_AND_Z(int, layout->size);
    SWAP_Y_AND_Z(int, layout->halo);
    SWAP_Y_AND_Z(int, layout->first);
    SWAP_Y_AND_Z(int, layout->last);
    SWAP_Y_AND_Z(int64_t, layout->stride);
}

static void stand_upright(struct wave *wave, poisson_box *box) {
    stand_layout(&wave->layout);
    stand_layout(&wave->coarse.layout);
    SWAP_Y_AND_Z(bool, wave->coarse.halved);
    SWAP_Y_AND_Z(double, wave->coarse.low);
    SWAP_Y_AND_Z(double, wave->coarse.high);
    SWAP_Y_AND_Z(int, box->lo);
    SWAP_Y_AND_Z(int, box->hi);
}

struct fused_job {
    const struct fused_plan *plan;
    struct march march;
    struct tiling tiling;
    poisson_measure measure; /* How parts combine; none if they are not wanted. */
};

static void work(void *context, int64_t worker) {
    const struct fused_job *job = context;
    const struct tiling *tiling = &job->tiling;
    const int64_t tiles = pieces_count(&tiling->tiles);
    const int64_t end = share_start(tiles, tiling->workers, worker + 1);
    char *workspace = job->plan->workspaces + (size_t)worker * job->plan->workspace;
    double part = 0.0;
    for (int64_t tile = share_start(tiles, tiling->workers, worker); tile < end; tile++)
        part =
            poisson_combine(job->measure, part,
                            march_through(&job->march, pieces_at(&tiling->tiles, tile), workspace));
    if (job->measure != POISSON_MEASURE_NONE)
        job->march.wave.pass->partials[worker] = part;
}

/* Returns the number of parts. */
static int64_t run(const struct fused_plan *plan, enum march_kind kind, const poisson_pass *pass,
                   const poisson_transfer *coarse, poisson_measure measure) {
    const struct tile_shape *shape = mostly_repeats(pass) ? &plan->repeating : &plan->shape;
    struct fused_job job = {
        .plan = plan,
        .march = {.kind = kind,
                  .loops = plan->loops,
                  .wave = {pass, pass->stencil.layout, .zeros = plan->zeros + PAGE},
                  .batch = shape->batch,
                  .prefetches = shape->prefetches},
        .measure = measure};
    if (coarse)
        job.march.wave.coarse = *coarse;
    poisson_box box = pass->box;
    if (shape->dimensions == 2)
        stand_upright(&job.march.wave, &box);
    job.tiling = tiling_for(shape, box, march_stages(kind, pass->sweeps),
                            min_int(plan->threads, pass->threads));
    if (!*pass->stop)
        team_share(job.tiling.workers, job.tiling.workers, work, &job);
    return job.tiling.workers;
}

static const char *relax(void *plan, const poisson_pass *pass, int64_t *partials) {
    *partials = run(plan, MARCH_RELAX, pass, NULL, pass->measure);
    return NULL;
}

static bool fuses_transfers(void *state, int sweeps) {
    const struct fused_plan *plan = state;
    return plan->transfers && sweeps >= 1 && sweeps + TRANSFER_STAGES <= plan->shape.stages;
}

static const char *descend(void *plan, const poisson_pass *pass, const poisson_transfer *coarse) {
    run(plan, MARCH_DESCEND, pass, coarse, POISSON_MEASURE_NONE);
    return NULL;
}

static const char *ascend(void *plan, const poisson_pass *pass, const poisson_transfer *coarse,
                          int64_t *partials) {
    *partials = run(plan, MARCH_ASCEND, pass, coarse,
                    pass->partials ? POISSON_MEASURE_CHANGE : POISSON_MEASURE_NONE);
    return NULL;
}

static int source_weight_depth(void *plan) {
    (void)plan;
    return POISSON_MAX_DEPTH;
}

const poisson_strategy cpu_fused = {.size = sizeof(poisson_strategy),
                                    .name = "fused",
                                    .summary = "many sweeps for each pass over memory",
                                    .backend = POISSON_CPU,
                                    .options = POISSON_USES_DEPTH,
                                    .query = query,
                                    .create = create,
                                    .destroy = destroy,
                                    .relax = relax,
                                    .fuses_transfers = fuses_transfers,
                                    .descend = descend,
                                    .ascend = ascend,
                                    .source_weight_depth = source_weight_depth};
