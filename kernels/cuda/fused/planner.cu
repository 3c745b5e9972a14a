/* The model counts one multiprocessor's clock cycles, which vary far less from card to card than
 * seconds do. It only has to rank shapes. */
#include "cuda/fused/planner.cuh"

namespace {

constexpr double LAUNCH_CYCLES = 2000;
constexpr double BARRIER_CYCLES = 150;       /* Trading a tile's edges. */
constexpr double GRID_BARRIER_CYCLES = 5000; /* Refreshing all tiles' margins. */
constexpr double START_CYCLES = 600;         /* A block's wait for its first values. */
constexpr double CYCLES_PER_POINT_HELD = 60; /* A thread's code to load and store one point. */
constexpr double CACHE_BYTES_PER_CYCLE = 15, MEMORY_BYTES_PER_CYCLE = 11;
constexpr double DRIFT_STEPS = 170; /* By then 3D tiles miss all that neighbours cached. */
constexpr int SCHEDULERS = 4;
constexpr int MOST_WAVES = 8, MOST_WAVES_3D = 48, MOST_ROUNDS = 6;
constexpr size_t SHARED_KEPT_BY_DRIVER = 1024;

int extent(const poisson_box &box, int axis) {
    return box.hi[axis] - box.lo[axis];
}

int arrays_read(const Work &work) {
    if (work.form == POISSON_FORM_VARIABLE)
        return 3 + work.layout.dimensions;
    return work.form == POISSON_FORM_SCALED ? 3 : 2;
}

/* The cycles for which one update of each of a warp's lanes keeps its scheduler busy. */
double update_cycles(const Planner &planner, const Work &work) {
    constexpr int OPERATIONS[] = {4, 6, 7, 11};
    const int per_axis = work.form == POISSON_FORM_VARIABLE ? 4 : 2;
    const int operations = OPERATIONS[work.form] + per_axis * (work.layout.dimensions - 2);
    return work.precision == POISSON_FLOAT64 ? operations * planner.double_slowdown
                                             : operations + 1;
}

/* Moving `read` points in and `written` out. Of the tiles' overlap, the cache misses a share. */
double move_cycles(const Planner &planner, const Work &work, double read, double written,
                   double missed) {
    const double bytes = double(precision_bytes(work.precision)), arrays = arrays_read(work);
    const double cached = bytes * (arrays * read + written) / CACHE_BYTES_PER_CYCLE;
    const double footprint = bytes * (arrays + 1) * double(box_points(work.box));
    if (footprint < 0.6 * double(planner.device.cache))
        return cached;
    return std::max(cached, bytes * (arrays * (written + missed * (read - written)) + written) /
                                MEMORY_BYTES_PER_CYCLE);
}

int resident_blocks(const poisson_device &device, const TileShape &shape, int warps) {
    const size_t bytes = warps * shape.shared_per_warp;
    if (bytes > dynamic_shared_limit(device))
        return 0;
    const size_t taken = bytes + STATIC_SHARED_BYTES + SHARED_KEPT_BY_DRIVER;
    return std::max(
        1, std::min(shape.resident_warps / warps, int(device.shared_per_processor / taken)));
}

/* The time of two kinds of work that use different units, and overlap in part. */
double overlapped(double one, double other, double exposed) {
    return std::max(one, other) + exposed * std::min(one, other);
}

/* The cycles of the busiest multiprocessor, if blocks that share it overlap their waits. */
double busiest(const Planner &planner, int64_t blocks, int resident, double computing,
               double moving, double waiting) {
    const int64_t each = divide_up(blocks, planner.device.processors);
    return LAUNCH_CYCLES +
           std::max(double(divide_up(each, resident)) * (computing + moving + waiting),
                    double(each) * overlapped(computing, moving, 0.5) + waiting);
}

/* One sweep of a block's points: the arithmetic, and the shuffles and edges, a word a cycle. */
double sweep_cycles(const Planner &planner, const Work &work, const TileShape &shape, int warps) {
    const double arithmetic = double(divide_up(warps, SCHEDULERS)) * shape.columns * shape.rows *
                              update_cycles(planner, work);
    const double words =
        double(precision_bytes(work.precision)) / 4 * (2 * shape.rows + 4 * shape.columns);
    return overlapped(arithmetic, warps * words, 0.2);
}

/* Tiles can trade margins through `out` only if the box is the whole grid. */
bool allows_rounds(const Work &work) {
    const poisson_layout &layout = work.layout;
    return CUDART_VERSION >= FIRST_CUDA_WITH_ROUNDS && work.box.lo[0] == layout.first[0] &&
           work.box.lo[1] == layout.first[1] && work.box.hi[0] > layout.last[0] &&
           work.box.hi[1] > layout.last[1];
}

void keep_quicker(Way &best, const Way &other, int64_t most_blocks) {
    if (other.blocks > 0 && other.blocks <= most_blocks && other.cycles < best.cycles)
        best = other;
}

} // namespace

Way Planner::quickest_tiles(const Work &work, const TileShape &shape, int reach, int alignment_y,
                            int64_t most_blocks) const {
    Way best;
    for (int warps = 1; warps <= shape.most_warps; warps++) {
        Way way = {.kind = Way::tiles, .warps = warps, .round = reach};
        way.tiling = shape.tiling(work.layout, work.box, warps, reach, alignment_y);
        way.blocks = int64_t(way.tiling.x.count) * way.tiling.y.count;
        const int resident = resident_blocks(device, shape, warps);
        if (way.blocks == 0 || resident == 0)
            continue;
        const double read = std::min(WARP * shape.columns, extent(work.box, 0) + 2 * reach) *
                            std::min(warps * shape.rows, extent(work.box, 1) + 2 * reach);
        const double written = double(box_points(work.box)) / double(way.blocks);
        const double holding = CYCLES_PER_POINT_HELD * shape.columns * shape.rows;
        const int refreshes = (work.sweeps - 1) / reach;
        if (refreshes > 0 && way.blocks > device.processors)
            continue;
        way.cycles = busiest(*this, way.blocks, resident,
                             work.sweeps * sweep_cycles(*this, work, shape, warps),
                             move_cycles(*this, work, read, written, 0.3),
                             START_CYCLES + holding + work.sweeps * BARRIER_CYCLES +
                                 refreshes * (GRID_BARRIER_CYCLES + 2 * holding));
        keep_quicker(best, way, most_blocks);
    }
    return best;
}

Way Planner::quickest_pipeline(const Work &work, int64_t most_blocks) const {
    Way best;
    if (!pipeline.relax || pipeline.shared_bytes > dynamic_shared_limit(device) ||
        work.sweeps > pipeline.depth || extent(work.box, 0) < pipeline.width)
        return best;
    const Cover x =
        cover_axis(work.layout, work.box, 0, pipeline.width, work.sweeps, pipeline.alignment);
    const int outer = std::min(x.count, 2), inner = x.count - outer, height = extent(work.box, 1);
    /* Selects slow a strip that touches a side, and a stage that has idle levels. Other rows at the
     * rim need more registers, which only the damped float64 shape has to spare. */
    const bool spills = work.form == POISSON_FORM_JACOBI || work.precision == POISSON_FLOAT32;
    const double careful = !work.rows_differ ? 1.6 : spills ? 5.0 : 3.0;
    const double inner_slowdown = work.sweeps < pipeline.depth ? careful : 1;
    const double outer_slowdown = work.layout.last[0] == POISSON_ENDLESS ? inner_slowdown : careful;
    const double row_cycles = double(pipeline.width) / WARP * pipeline.depth / SCHEDULERS *
                              (update_cycles(*this, work) + 1) * 1.5;
    const auto rows_streamed = [&](int pieces) {
        return double(divide_up(height, pieces) + work.sweeps + pipeline.depth + pipeline.lag);
    };
    for (int waves = 1; waves <= MOST_WAVES; waves++) {
        const int slots = waves * device.processors;
        const double shares = inner + outer * outer_slowdown / inner_slowdown;
        const int inner_pieces = std::clamp(int(slots / shares), 1, height);
        const int outer_pieces = std::clamp((slots - inner * inner_pieces) / outer, 1, height);
        Way way = {.kind = Way::pipeline, .warps = pipeline.warps};
        way.strips = {x, cut_axis(work.layout, work.box, 1, outer_pieces),
                      cut_axis(work.layout, work.box, 1, inner_pieces)};
        way.blocks = way.strips.blocks();
        const double longest = std::max(rows_streamed(inner_pieces) * inner_slowdown,
                                        rows_streamed(outer_pieces) * outer_slowdown);
        way.cycles = LAUNCH_CYCLES + double(divide_up(way.blocks, device.processors)) *
                                         (START_CYCLES + longest * row_cycles);
        keep_quicker(best, way, most_blocks);
    }
    return best;
}

Way Planner::quickest_planes(const Work &work, int64_t most_blocks) const {
    const TileShape &shape = planes.shape;

    Way best;
    for (int warps = 1; warps <= shape.most_warps && work.sweeps <= planes.depth; warps++) {
        const Tiling tiling = shape.tiling(work.layout, work.box, warps, work.sweeps);
        const int64_t tiles = int64_t(tiling.x.count) * tiling.y.count;
        const int resident = resident_blocks(device, shape, warps);
        if (tiles == 0 || resident == 0)
            continue;
        const double read = WARP * shape.columns * warps * shape.rows;
        const double written = double(extent(work.box, 0)) * extent(work.box, 1) / double(tiles);
        const double computing = 2 * work.sweeps * sweep_cycles(*this, work, shape, warps);

        for (int waves = 1; waves <= MOST_WAVES_3D; waves += 1 + waves / 4) {
            const int64_t slots = int64_t(waves) * resident * device.processors;
            Way way = {.kind = Way::planes, .warps = warps, .tiling = tiling};
            way.layers = cut_axis(work.layout, work.box, 2, slots / tiles);
            way.blocks = tiles * way.layers.count;
            const int steps = way.layers.stride + 2 * work.sweeps;
            const double moving =
                move_cycles(*this, work, read, written, std::min(1.0, steps / DRIFT_STEPS));
            /* A block's loads run ahead of its sweeps. */
            way.cycles =
                busiest(*this, way.blocks, resident, steps * overlapped(computing, moving, 0.3), 0,
                        START_CYCLES + steps * BARRIER_CYCLES);
            /* The last wave waits for its tiles at the rim, which look their rows up. */
            way.cycles += work.rows_differ ? 0.6 * resident * steps * computing : 0;
            keep_quicker(best, way, most_blocks);
        }
    }
    return best;
}

Way Planner::quickest(const Work &work, int64_t most_blocks) const {
    if (work.layout.dimensions == 3)
        return quickest_planes(work, most_blocks);
    Way best = quickest_pipeline(work, most_blocks);
    for (int number = 0; number < TILE_KERNELS; number++) {
        const TileShape &shape = tiles[number].shape;
        const int64_t most_held =
            int64_t(device.processors) * WARP * shape.most_warps * shape.columns * shape.rows;
        const int most_rounds =
            allows_rounds(work) && box_points(work.box) < most_held ? MOST_ROUNDS : 1;
        for (int rounds = 1; rounds <= most_rounds; rounds++) {
            Way way =
                quickest_tiles(work, shape, int(divide_up(work.sweeps, rounds)), 1, most_blocks);
            way.tile_kernel = number;
            keep_quicker(best, way, most_blocks);
        }
    }
    return best;
}
