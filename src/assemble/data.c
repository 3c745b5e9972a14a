#include "assemble/data.h"

#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* 4 MB: enough to hide a launch and a wait, and small enough to stay in the cache. */
enum { CHUNK_VALUES = 1 << 19 };

/* Threads meet after each chunk, and on a busy machine that takes a whole time slice. Large grids
 * therefore get larger chunks. */
enum { USUAL_CHUNKS = 64, MOST_CHUNK_VALUES = 1 << 22 };

static enum wall_kind wall_kind_of(const struct settings *settings, int side) {
    static const enum wall_kind kinds[] = {[SIDE_DIRICHLET] = WALL_DIRICHLET,
                                           [SIDE_NEUMANN] = WALL_NEUMANN,
                                           [SIDE_ROBIN] = WALL_ROBIN,
                                           [SIDE_PERIODIC] = WALL_NONE};
    return side < 2 * settings->grid.dimensions ? kinds[settings->sides[side].type] : WALL_NONE;
}

static poisson_box slices_of(poisson_box box, int axis, int from, int to) {
    poisson_box slices = box;
    slices.lo[axis] = from < to ? from : to;
    slices.hi[axis] = (from < to ? to : from) + 1;
    return box_intersection(box, slices);
}

static void place_wall(struct problem_data *data, const struct settings *settings, int side) {
    const poisson_layout *layout = &data->model.layout;
    struct wall *wall = &data->model.wall[side];
    const int axis = side / 2, unknown = side % 2 ? layout->last[axis] : layout->first[axis];
    wall->kind = wall_kind_of(settings, side);
    wall->index = unknown;
    if (wall->kind == WALL_DIRICHLET && !data->model.cell_centred)
        wall->index += side % 2 ? 1 : -1;
    if (wall->kind == WALL_NONE)
        return;
    data->walls[side].box = slices_of(data->mine, axis, wall->index, wall->index);
    data->walls[side].rim.box = slices_of(data->mine, axis, wall->index, unknown);
}

/* All that follows from the geometry and the layout. */
static void place(struct problem_data *data, const struct problem *problem,
                  const poisson_layout *layout) {
    const struct geometry *geometry = &problem->geometry;
    data->model = (struct model){
        .layout = *layout, .cell_centred = geometry->cell_centred, .capacity = view_constant(1)};
    for (int axis = 0; axis < 3; axis++) {
        const int below = geometry->first_unknown[axis];
        const int above = geometry->points[axis] - geometry->unknowns[axis] - below;
        data->model.spacing[axis] = geometry->spacing[axis];
        data->model.coupling[axis] = 1 / (geometry->spacing[axis] * geometry->spacing[axis]);
        data->mine.lo[axis] = layout->first[axis] == 0 ? -below : 0;
        data->mine.hi[axis] =
            layout->size[axis] + (layout->last[axis] == layout->size[axis] - 1 ? above : 0);
    }
    for (int side = 0; side < SIDE_COUNT; side++)
        place_wall(data, problem->settings, side);
    data->region_count = problem->settings->region_count;
    const int64_t points = box_points(data->mine), row = geometry->points[0];
    int64_t chunk =
        points / USUAL_CHUNKS < MOST_CHUNK_VALUES ? points / USUAL_CHUNKS : MOST_CHUNK_VALUES;
    chunk = chunk > CHUNK_VALUES ? chunk : CHUNK_VALUES;
    chunk = chunk > row ? chunk : row;
    data->staging_capacity = chunk < points ? chunk : points;
}

/* Room for a batch of probes, or for every inflow. */
static int64_t result_count(const struct problem_data *data) {
    return PROBE_BATCH * PROBE_CORNERS + data->region_count;
}

static double *carve(double *pool, int64_t *used, int64_t count) {
    *used += count;
    return pool ? pool + *used - count : NULL;
}

/* Deals out the pool, which may be absent, and returns its size. */
static size_t deal(struct problem_data *data, const struct settings *settings, bool with_chunk) {
    int64_t used = 0;
    data->staged = carve(data->pool, &used, with_chunk ? data->staging_capacity : 0);
    data->results = carve(data->pool, &used, result_count(data));
    data->region_numbers = carve(data->pool, &used, data->region_count);
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct wall_data *wall = &data->walls[side];
        const bool robin = settings->sides[side].type == SIDE_ROBIN;
        wall->data = carve(data->pool, &used, box_points(wall->box));
        wall->transfer = carve(data->pool, &used, robin ? box_points(wall->box) : 0);
        wall->rim.memory = carve(data->pool, &used, box_points(wall->rim.box));
    }
    return (size_t)used * sizeof(double);
}

size_t data_bytes(const struct problem *problem, const poisson_layout *layout) {
    struct problem_data data = {0};
    place(&data, problem, layout);
    return deal(&data, problem->settings, true);
}

static bool allocate_buffers(struct problem_data *data, const struct settings *settings,
                             struct error *error) {
    struct backend *backend = data->backend;
    const bool apart = backend->device.backend != POISSON_CPU;
    data->pool = backend_allocate(backend, deal(data, settings, apart), error);
    if (!data->pool)
        return false;
    deal(data, settings, apart);
    const size_t bytes = (size_t)(data->staging_capacity + result_count(data)) * sizeof(double);
    data->staging = backend->type->allocate_pinned(backend, bytes);
    if (!data->staging)
        return FAIL_MACHINE(error, "out of memory: %zu bytes of pinned host memory are needed",
                            bytes);
    data->fetched = data->staging + data->staging_capacity;
    if (!apart)
        data->staged = data->staging;
    return true;
}

static int host_threads(const struct backend *backend, const struct settings *settings) {
    if (backend->device.backend == POISSON_CPU)
        return backend->device.processors;
#ifdef _OPENMP
    return settings->kernel.threads ? settings->kernel.threads : omp_get_max_threads();
#else
    (void)settings;
    return 1;
#endif
}

bool data_open(struct problem *problem, struct partition *partition, struct error *error) {
    const struct geometry *geometry = &problem->geometry;
    struct problem_data *data = problem->data = allocate(1, sizeof *data, error);
    if (!data)
        return false;
    data->partition = partition;
    data->backend = partition->backend;
    data->threads = host_threads(partition->backend, problem->settings);
    place(data, problem, &partition->layout);
    problem->part = geometry_points_of(geometry, partition->owned);
    for (int axis = 0; axis < 3; axis++)
        data->zero_at[axis] = problem->part.lo[axis] - data->mine.lo[axis];

    data->x = allocate((size_t)geometry->points[0], sizeof *data->x, error);
    if (!data->x)
        return false;
    for (int point = 0; point < geometry->points[0]; point++)
        data->x[point] = geometry_coordinate(geometry, 0, point);
    if (data->region_count) {
        data->regions = allocate((size_t)data->region_count, sizeof *data->regions, error);
        if (!data->regions)
            return false;
    }
    return allocate_buffers(data, problem->settings, error);
}

static void release(struct backend *backend, void *memory) {
    if (memory)
        backend->type->release(backend, memory);
}

void data_close(struct problem *problem) {
    struct problem_data *data = problem->data;
    struct backend *backend = data->backend;
    array_release(&data->conductivity, backend, &data->model.layout);
    array_release(&data->reaction, backend, &data->model.layout);
    array_release(&data->capacity, backend, &data->model.layout);
    array_release(&data->region_values, backend, &data->model.layout);
    for (int region = 0; data->regions && region < data->region_count; region++)
        release(backend, data->regions[region].reach.memory);
    release(backend, data->labels);
    release(backend, data->pool);
    if (data->staging)
        backend->type->release_pinned(backend, data->staging);
    free(data->regions);
    free(data->x);
    free(data);
    problem->data = NULL;
}

bool data_fetch(const struct problem *problem, int count, struct error *error) {
    const struct problem_data *data = problem->data;
    return backend_fetch(data->backend, data->fetched, data->results,
                         (size_t)count * sizeof(double), error);
}

bool data_sum(const struct problem *problem, int count, struct error *error) {
    if (!agree(problem, data_fetch(problem, count, error), error))
        return false;
    comm_sum(problem->data->partition->comm, problem->data->fetched, count);
    return true;
}

bool data_max(const struct problem *problem, int count, struct error *error) {
    if (!agree(problem, data_fetch(problem, count, error), error))
        return false;
    comm_max(problem->data->partition->comm, problem->data->fetched, count);
    return true;
}

void extremes_share(const struct problem *problem, struct extremes *extremes) {
    double maxima[2] = {-extremes->least, extremes->greatest};
    comm_max(problem->data->partition->comm, maxima, 2);
    *extremes = (struct extremes){-maxima[0], maxima[1]};
}
