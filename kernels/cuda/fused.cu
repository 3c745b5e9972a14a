/* `fused` on the GPU: n sweeps u_k = u_(k-1) + step (b - A u_(k-1)) in one trip through memory.
 *
 * A block holds a part of the grid on the chip. Each sweep spoils one more point at its edges, so
 * parts overlap by n points and some work is done twice (Meng and Skadron, "Performance modeling
 * and automatic ghost zone optimization for iterative stencil loops on GPUs", ICS 2009). The
 * kernels that strike this balance, and the planner that chooses among them, are under fused/.
 */
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "cuda/fused/layers.cuh"
#include "cuda/fused/planner.cuh"
#include "cuda/fused/strips.cuh"
#include "cuda/fused/towers.cuh"

extern "C" const poisson_strategy cuda_per_entry;

namespace {

/* Deeper smoothing would leave too little of a tile. */
constexpr int MOST_SMOOTHING = 12;

/* A long pass of the usual kind. */
constexpr int MANY_SWEEPS = 512;

struct Plan {
    poisson_request request;
    int depth;
    Planner planner, weighing; /* The second is for passes that weigh their source. */
    TransferKernels transfers; /* Without kernels where they do not serve. */
    int64_t most_blocks;
    bool takes_long_passes;
};

/* A build for older cards runs on a newer one without them. */
bool has_bulk_copies(const poisson_device &device) {
    for (const int built_for : {__CUDA_ARCH_LIST__})
        if (built_for >= 10 * FIRST_CAPABILITY_WITH_BULK_COPIES &&
            built_for <= 10 * device.capability)
            return CUDART_VERSION >= FIRST_CUDA_WITH_BULK_COPIES;
    return false;
}

Planner planner_for(const poisson_request &request, bool weighs_source = false) {
    const KernelKind kind = {request.precision, request.form, weighs_source};
    Planner planner = {.device = request.device};
    if (cudaDeviceGetAttribute(&planner.double_slowdown,
                               cudaDevAttrSingleToDoublePrecisionPerfRatio,
                               request.device.index) != cudaSuccess)
        planner.double_slowdown = 2;
    if (request.dimensions == 3) {
        const TowerKernel plain = find_tower_kernel(kind, false),
                          general = find_tower_kernel(kind, true);
        if (has_bulk_copies(request.device) && std::max(plain.shared_bytes, general.shared_bytes) <=
                                                   dynamic_shared_limit(request.device))
            planner.towers[0] = plain, planner.towers[1] = general;
        if (request.form != POISSON_FORM_VARIABLE || !planner.towers[0].relax)
            planner.planes = find_plane_kernel(kind);
        return planner;
    }
    for (int number = 0; has_bulk_copies(request.device) && number < PIPELINE_KERNELS; number++) {
        const PipelineKernel kernel = find_pipeline_kernel(kind, number);
        /* Loading a kernel takes time, so a plan holds none that it cannot use. */
        if (kernel.depth <= request.max_sweeps && kernel.width <= request.points[0] &&
            kernel.shared_bytes <= dynamic_shared_limit(request.device))
            planner.pipelines[number] = kernel;
    }
    if (has_bulk_copies(request.device) && request.form == POISSON_FORM_VARIABLE && !weighs_source)
        for (const bool shifted : {false, true}) {
            const auto kernel = find_variable_pipeline_kernel(request.precision, shifted);
            if (kernel.depth <= request.max_sweeps &&
                kernel.shared_bytes <= dynamic_shared_limit(request.device))
                planner.variable_pipelines[shifted] = kernel;
        }
    for (int number = 0; number < TILE_KERNELS; number++)
        planner.tiles[number] = find_tile_kernel(kind, number);
    return planner;
}

bool has_one_weight(const poisson_pass &pass) {
    const array weights = {const_cast<double *>(pass.weights.f64), pass.stencil.precision};
    for (int sweep = 1; sweep < std::min<int>(pass.sweeps, POISSON_MAX_DEPTH); sweep++)
        if (array_get(weights, sweep) != array_get(weights, 0))
            return false;
    return true;
}

Work work_of(const poisson_pass &pass) {
    const poisson_stencil &stencil = pass.stencil;
    return {stencil.precision,
            stencil.form,
            stencil.layout,
            pass.box,
            stencil.rows_differ,
            pass.measure != POISSON_MEASURE_NONE,
            pass.sweeps,
            true,
            stencil.shift != nullptr,
            has_one_weight(pass)};
}

/* The usual pass of a request has sides all round. No pass takes more blocks than the worst one,
 * which has none, and room for tiles to start anywhere. */
Work model_work(const poisson_request &request, int sweeps, bool worst) {
    const int slack = worst ? POISSON_ROW_ALIGNMENT : 0;
    const int points[3] = {request.points[0] + slack, request.points[1] + slack / 8,
                           request.points[2]};
    const bool periodic[3] = {worst, worst, worst};
    const poisson_box box = {{0, 0, 0}, {points[0], points[1], points[2]}};
    return {request.precision,
            request.form,
            layout_make(request.dimensions, points, periodic, box, sweeps),
            box,
            false,
            false,
            sweeps};
}

/* Tiles that are deeper than any pipeline can be several times slower than the deepest. */
int depth_worth_granting(const Planner &planner, const poisson_request &request) {
    int own = planner.variable_pipelines[0].depth;
    for (const PipelineKernel &kernel : planner.pipelines)
        own = std::max(own, kernel.depth);
    if (own == 0 || request.depth <= own)
        return request.depth;
    const Schedule piped = quickest_pipeline(planner, model_work(request, own, false), INT_MAX);
    const Schedule wished = quickest(planner, model_work(request, request.depth, false), INT_MAX);
    return piped.cycles / own < wished.cycles / request.depth ? own : request.depth;
}

bool query(const poisson_request *request, poisson_offer *offer) {
    const Planner planner = planner_for(*request);
    /* A smoother's few sweeps are best taken in one pass. Planes read all of a variable stencil
     * again for each sweep, which costs more than fusing saves. */
    const bool smooths =
        request->max_sweeps <= MOST_SMOOTHING && request->form != POISSON_FORM_JACOBI;
    const bool gains = request->dimensions == 2 || request->form != POISSON_FORM_VARIABLE ||
                       towers_gain(planner, model_work(*request, planner.towers[0].depth, false));
    const int unasked = gains ? request->max_sweeps : 1;
    const int deepest = request->depth ? depth_worth_granting(planner, *request) : unasked;
    /* A box may be too narrow for the pipeline, and tiles take far more blocks. */
    Planner by_tiles = planner;
    for (PipelineKernel &kernel : by_tiles.pipelines)
        kernel = {};
    by_tiles.variable_pipelines[0] = {};
    double least_cycles = HUGE_VAL;
    for (int depth = 1; depth <= deepest; depth++) {
        const Schedule worst = quickest(by_tiles, model_work(*request, depth, true), INT_MAX);
        if (worst.kind == Schedule::none)
            break;
        /* Room for a pass to find a quicker way than that one. */
        const int64_t most_blocks = std::min<int64_t>(4 * worst.blocks + 4096, INT_MAX);
        /* Grids that allow rounds take long passes, so the depth should suit those that do not. */
        Work work = model_work(*request, depth, false);
        work.may_take_rounds = false;
        const Schedule usual = quickest(planner, work, most_blocks);
        if (!request->depth && !smooths && usual.cycles / depth >= least_cycles)
            continue;
        least_cycles = usual.cycles / depth;
        *offer = {{WARP, usual.warps, 1}, depth, most_blocks};
    }
    /* Offsets within a plane are 32 bits wide. */
    const poisson_layout layout = model_work(*request, deepest, true).layout;
    if (offer->depth > 0 && (request->dimensions == 2 || layout.stride[2] <= INT_MAX))
        return true;
    snprintf(offer->reason, sizeof offer->reason, "the grid's planes are too large; use per_entry");
    return false;
}

const char *load_kernels(const Planner &planner, const TransferKernels &transfers = {}) {
    const char *failure = nullptr;
    const auto load = [&](auto kernel) {
        if (kernel && !failure)
            failure = allow_shared(kernel, planner.device);
    };
    for (const TileKernel &kernel : planner.tiles)
        load(kernel.relax);
    for (const PipelineKernel &kernel : planner.pipelines)
        load(kernel.relax);
    for (const VariablePipelineKernel &kernel : planner.variable_pipelines)
        load(kernel.relax);
    load(planner.planes.relax);
    for (const TowerKernel &kernel : planner.towers)
        load(kernel.relax);
    load(transfers.descend);
    load(transfers.ascend);
    return failure;
}

/* A user who gives a depth wants no longer passes, and a smoother has no use for them. */
bool gains_from_long_passes(const Plan &plan, const poisson_request &request, int depth) {
    const auto cycles_per_sweep = [&](int sweeps) {
        return quickest(plan.planner, model_work(request, sweeps, false), plan.most_blocks).cycles /
               sweeps;
    };
    return !request.depth && request.max_sweeps == POISSON_MAX_DEPTH &&
           cycles_per_sweep(MANY_SWEEPS) < cycles_per_sweep(depth);
}

const char *create(const poisson_request *request, const poisson_offer *offer, void **state) {
    Plan plan = {.request = *request,
                 .depth = offer->depth,
                 .planner = planner_for(*request),
                 .most_blocks = offer->partials};
    if (request->dimensions == 2 && request->precision == POISSON_FLOAT32 &&
        request->form == POISSON_FORM_DAMPED)
        plan.transfers = find_transfer_kernels();
    plan.takes_long_passes = gains_from_long_passes(plan, *request, offer->depth);
    if (const char *failure = load_kernels(plan.planner, plan.transfers))
        return failure;
    *state = malloc(sizeof plan);
    if (!*state)
        return "out of memory";
    *static_cast<Plan *>(*state) = plan;
    return nullptr;
}

/* With nothing to fuse, a thread for each point comes nearer to the memory's speed than tiles. */
const char *relax_by_entries(poisson_pass pass, int64_t *partials) {
    const index3 block = block_for_points(pass.stencil.layout.size, 64);
    pass.block[0] = block.x, pass.block[1] = block.y, pass.block[2] = block.z;
    return cuda_per_entry.relax(nullptr, &pass, partials);
}

const char *relax(void *state, const poisson_pass *pass, int64_t *partials) {
    const Plan &plan = *static_cast<const Plan *>(state);
    if (pass->sweeps == 1 && pass->measure == POISSON_MEASURE_NONE && !pass->weighs_source &&
        plan.request.dimensions == 2)
        return relax_by_entries(*pass, partials);
    const Planner &planner = pass->weighs_source ? plan.weighing : plan.planner;
    const Schedule schedule = quickest(planner, work_of(*pass), plan.most_blocks);
    *partials = schedule.blocks;
    if (schedule.kind == Schedule::tiles) {
        const TileKernel &kernel = planner.tiles[schedule.kernel];
        return launch(kernel.relax,
                      kernel.shape.launch(schedule.blocks, schedule.warps, pass->stream,
                                          schedule.round < pass->sweeps),
                      *pass, schedule.tiling, schedule.round);
    }
    if (schedule.kind == Schedule::planes)
        return launch(planner.planes.relax,
                      planner.planes.shape.launch(schedule.blocks, schedule.warps, pass->stream),
                      *pass, schedule.tiling, schedule.layers);
    if (schedule.kind == Schedule::towers)
        return launch_towers(planner.towers[schedule.kernel], *pass, schedule.tiling,
                             schedule.layers, planner.device.processors);
    if (schedule.kind == Schedule::pipeline) {
        const PipelineKernel &kernel = planner.pipelines[schedule.kernel];
        return launch(kernel.relax,
                      {dim3(unsigned(schedule.blocks)), dim3(WARP, schedule.warps),
                       kernel.shared_bytes, pass->stream},
                      *pass, schedule.strips);
    }
    if (schedule.kind == Schedule::variable_pipeline) {
        const VariablePipelineKernel &kernel = planner.variable_pipelines[!!pass->stencil.shift];
        poisson_pass weighted = *pass;
        if (pass->stencil.precision == POISSON_FLOAT64)
            weighted.stencil.usual.step *= pass->weights.f64[0];
        return launch(kernel.relax,
                      {dim3(unsigned(schedule.blocks)), dim3(WARP, schedule.warps),
                       kernel.shared_bytes, pass->stream},
                      weighted, schedule.cells);
    }
    return "the pass is larger or deeper than was planned";
}

bool takes_long_passes(void *state) {
    return static_cast<const Plan *>(state)->takes_long_passes;
}

/* Few runs weigh their source, so only this call finds and loads the kernels for it. */
int source_weight_depth(void *state) {
    Plan &plan = *static_cast<Plan *>(state);
    plan.weighing = planner_for(plan.request, true);
    if (load_kernels(plan.weighing))
        return 0;
    int best = 0;
    double least_cycles = HUGE_VAL;
    for (int depth = 1; depth <= plan.depth; depth++) {
        const double cycles =
            quickest(plan.weighing, model_work(plan.request, depth, false), plan.most_blocks)
                .cycles /
            depth;
        if (cycles < least_cycles) {
            least_cycles = cycles;
            best = depth;
        }
    }
    return best;
}

bool fuses_transfers(void *state, int sweeps) {
    return static_cast<const Plan *>(state)->transfers.descend && sweeps <= MOST_SMOOTHING;
}

template <class Kernel>
const char *run_transfer(const Plan &plan, Kernel kernel, int reach, const poisson_pass &pass,
                         const poisson_transfer &coarse, int64_t *blocks) {
    const TileShape &shape = plan.transfers.shape;
    const Schedule schedule =
        quickest_tiles(plan.planner, work_of(pass), shape, reach, 2, plan.most_blocks);
    if (schedule.kind == Schedule::none)
        return "the pass is larger than was planned";
    *blocks = schedule.blocks;
    return launch(kernel, shape.launch(schedule.blocks, schedule.warps, pass.stream), pass,
                  schedule.tiling, coarse);
}

const char *descend(void *state, const poisson_pass *pass, const poisson_transfer *coarse) {
    const Plan &plan = *static_cast<const Plan *>(state);
    int64_t blocks = 0;
    /* A sweep from zero spoils nothing; the residual and its restriction spoil a point each. */
    return run_transfer(plan, plan.transfers.descend, pass->sweeps + 1, *pass, *coarse, &blocks);
}

const char *ascend(void *state, const poisson_pass *pass, const poisson_transfer *coarse,
                   int64_t *partials) {
    const Plan &plan = *static_cast<const Plan *>(state);
    return run_transfer(plan, plan.transfers.ascend, pass->sweeps, *pass, *coarse, partials);
}

} // namespace

extern "C" const poisson_strategy cuda_fused = {
    .size = sizeof(poisson_strategy),
    .name = "fused",
    .summary = "many sweeps for each pass over memory, in registers",
    .backend = POISSON_CUDA,
    .options = POISSON_USES_DEPTH,
    .query = query,
    .create = create,
    .destroy = free,
    .relax = relax,
    .fuses_transfers = fuses_transfers,
    .descend = descend,
    .ascend = ascend,
    .takes_long_passes = takes_long_passes,
    .source_weight_depth = source_weight_depth,
};
