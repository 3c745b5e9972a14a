/* Tiles overlap by one point for each stage, so that no thread waits for another within a pass.
 * A deeper pass saves trips through memory, and pays with more overlap. */
#include "cpu/wavefront/tiling.h"

#include <limits.h>

#include "cpu/machine.h"

enum {
    SMALL_PRIVATE_CACHE = 1 << 20,
    /* The most of the shared cache that one core counts on, in 2D and in 3D. */
    ENOUGH_FOR_ROWS = 8 << 20,
    ENOUGH_FOR_PLANES = 3 << 19,
    /* A variable stencil has so many streams that restarting them costs more than that cache. */
    ENOUGH_FOR_VARIABLE_ROWS = 2 << 20,
    ENOUGH_FOR_VARIABLE_PLANES = 6 << 20,
    /* A deep pass from memory in 2D gains from prefetching, and from short rows. */
    DEEP_STAGES = 12,
    DEEP_ROW_BYTES = 4096,
    /* Planes in flight are no closer at hand than a cached grid, so more would only add overlap. */
    MOST_CACHED_DEPTH_3D = 3,
    MIN_BATCH = 4,
    MIN_VARIABLE_BATCH = 8, /* Rows go in pairs, and a ring that wraps leaves some single. */
    MAX_BATCH = 16,
    MIN_WIDTH = 64,
    MIN_ROWS = 4,
    PLANE_ASPECT = 8, /* Long rows stream better than the overlap of a square would gain. */
    VARIABLE_PLANE_ASPECT = 16
};

/* Costs, in point updates from the cache. */
enum {
    ROW_COST = 24,      /* Starting a row. */
    RESTART_COST = 160, /* Restarting the streams of a variable stencil, after a part of a row. */
    TEAM_COST = 12000,  /* Starting and ending a parallel region. */
    MEMORY_COST = 8,    /* Bringing a point in from memory, and back. */
    VARIABLE_MEMORY_COST = 3 /* The same for a variable stencil, whose updates take longer. */
};

poisson_box upright_points(const poisson_request *request) {
    const int *points = request->points;
    return request->dimensions == 3 ? (poisson_box){{0, 0, 0}, {points[0], points[1], points[2]}}
                                    : (poisson_box){{0, 0, 0}, {points[0], 1, points[1]}};
}

static bool is_variable(const poisson_request *request) {
    return request->form == POISSON_FORM_VARIABLE;
}

/* The arrays that every sweep reads beside the field. */
static int coefficient_arrays(const poisson_request *request) {
    if (is_variable(request))
        return 3 + request->dimensions;
    return request->form == POISSON_FORM_SCALED ? 2 : 1;
}

/* Other programs use the shared cache too, and a core may reach only a part of it. */
static bool fits_caches(const poisson_request *request) {
    const poisson_device *device = &request->device;
    const double bytes = (double)box_points(upright_points(request)) *
                         (double)precision_bytes(request->precision) *
                         (2 + coefficient_arrays(request));
    const double share = fmin(0.25 * (double)device->cache / device->processors,
                              request->dimensions == 3 ? ENOUGH_FOR_PLANES : ENOUGH_FOR_ROWS);
    return bytes < fmax((double)device->shared_per_processor, share) * device->processors;
}

/* The size of the fewest even parts of `length` that are at most `most` long. */
static int even_part(int length, int most) {
    return (int)divide_up(length, divide_up(length, most));
}

/* Planes that fit a small private cache would be mostly overlap, so they use the shared one too.
 * Behind a large private cache, the shared one is little faster than memory. */
static double cache_for_tile(const poisson_request *request) {
    const poisson_device *device = &request->device;
    const double own = 0.75 * (double)device->shared_per_processor;
    const double share = 0.5 * (double)device->cache / device->processors;
    const bool solid = request->dimensions == 3;
    if (solid && device->shared_per_processor > SMALL_PRIVATE_CACHE)
        return is_variable(request) ? (double)device->shared_per_processor : own;
    if (is_variable(request))
        return fmax(own,
                    fmin(share, solid ? ENOUGH_FOR_VARIABLE_PLANES : ENOUGH_FOR_VARIABLE_ROWS));
    return solid ? fmax(own, fmin(share, ENOUGH_FOR_PLANES)) : own;
}

static int widest_row(const poisson_request *request, bool prefetches) {
    const int bytes = (int)precision_bytes(request->precision);
    if (prefetches)
        return DEEP_ROW_BYTES / bytes;
    if (!fits_caches(request))
        return INT_MAX; /* A shallow pass is bound by memory, which serves long rows best. */
    /* An update has three rows of the field at hand, its coefficients and its result. */
    return (int)machine_first_cache() / (bytes * (4 + coefficient_arrays(request)));
}

struct tile_shape tile_shape_for(const poisson_request *request, int stages) {
    const poisson_box box = upright_points(request);
    const int point_bytes =
        (int)precision_bytes(request->precision) * (2 + coefficient_arrays(request));
    const int points = (int)(cache_for_tile(request) / point_bytes), slice = points / (stages + 2);
    struct tile_shape shape = {.dimensions = request->dimensions,
                               .stages = stages,
                               .batch = 1,
                               .restarts = is_variable(request) && !fits_caches(request)};
    if (request->dimensions == 3) {
        const int aspect = is_variable(request) ? VARIABLE_PLANE_ASPECT : PLANE_ASPECT;
        const int widest = (int)(aspect * sqrt(slice));
        shape.size[0] = even_part(box.hi[0], max_int(MIN_WIDTH, widest));
        shape.size[1] = min_int(box.hi[1], max_int(MIN_ROWS, slice / shape.size[0] - stages));
        return shape;
    }
    shape.prefetches = stages >= DEEP_STAGES && !fits_caches(request) && !is_variable(request);
    const int widest = max_int(MIN_WIDTH, min_int(slice, widest_row(request, shape.prefetches)));
    shape.size[0] = even_part(box.hi[0], widest);
    shape.size[1] = 1;
    /* Starting a stage costs as much as a short row, so a batch takes the cache that is left. But
     * short rows gain more by staying in the first level, where that is large enough for them. */
    const int nearest = shape.prefetches ? (int)machine_first_cache() / point_bytes : 0;
    const int rows =
        nearest >= MIN_BATCH * widest ? nearest / shape.size[0] : points / shape.size[0] - stages;
    shape.batch =
        max_int(is_variable(request) ? MIN_VARIABLE_BATCH : MIN_BATCH, min_int(MAX_BATCH, rows));
    return shape;
}

/* Rows have too little overlap to gain. */
struct tile_shape repeating_shape_for(const poisson_request *request, int stages) {
    poisson_request uniform = *request;
    if (is_variable(request) && request->dimensions == 3)
        uniform.form = POISSON_FORM_DAMPED;
    return tile_shape_for(&uniform, stages);
}

static struct tiling cut(const struct tile_shape *shape, poisson_box box, const int cuts[3],
                         int stages, int threads) {
    const int row_cost = ROW_COST + (shape->restarts && cuts[0] > 1 ? RESTART_COST : 0);
    struct tiling tiling = {{box, {cuts[0], cuts[1], cuts[2]}}, threads, 1.0};
    for (int axis = 0; axis < 3; axis++) {
        const int overlap = min_int(cuts[axis] - 1, 2) * (stages - 1) / 2;
        tiling.cost *= (double)divide_up(box.hi[axis] - box.lo[axis], cuts[axis]) + overlap +
                       (axis == 0 ? row_cost : 0);
    }
    tiling.cost *= (double)divide_up(pieces_count(&tiling.tiles), threads);
    tiling.cost += threads > 1 ? (double)TEAM_COST / stages : 0.0;
    return tiling;
}

struct tiling tiling_for(const struct tile_shape *shape, poisson_box box, int stages, int threads) {
    int cuts[3] = {(int)divide_up(box.hi[0] - box.lo[0], shape->size[0]),
                   (int)divide_up(box.hi[1] - box.lo[1], shape->size[1]), 1};
    struct tiling best = cut(shape, box, cuts, stages, 1);
    if (threads == 1 || best.cost * stages < TEAM_COST)
        return best;
    /* Try narrower tiles, each with the numbers of cuts along the march that fill the team. */
    const int across = shape->dimensions - 2, slices = box.hi[2] - box.lo[2];
    const int most = min_int(cuts[across] + threads - 1, box.hi[across] - box.lo[across]);
    for (; cuts[across] <= most; cuts[across]++) {
        const int64_t columns = (int64_t)cuts[0] * cuts[1], fewest = divide_up(columns, threads);
        for (int64_t rounds = fewest; rounds < fewest + 4; rounds++) {
            cuts[2] = min_int((int)(rounds * threads / columns), slices);
            const struct tiling tiling = cut(shape, box, cuts, stages, threads);
            if (tiling.cost < best.cost)
                best = tiling;
        }
    }
    return best;
}

int best_depth(const poisson_request *request, int most) {
    const poisson_box box = upright_points(request);
    const poisson_device *device = &request->device;
    const bool cached = fits_caches(request);
    if (cached && request->dimensions == 3)
        most = min_int(most, MOST_CACHED_DEPTH_3D);
    const double trip = cached ? 1 : is_variable(request) ? VARIABLE_MEMORY_COST : MEMORY_COST;
    int best = 1;
    double least = HUGE_VAL;
    for (int depth = 1; depth <= most; depth++) {
        const struct tile_shape shape = tile_shape_for(request, depth);
        const double cost =
            tiling_for(&shape, box, depth, device->processors).cost * (1 + trip / depth);
        if (cost < least) {
            least = cost;
            best = depth;
        }
    }
    return best;
}
