#include "assemble/problem.h"

#include <stdlib.h>

#include "mesh/halo.h"
#include "operations/sampling.h"
#include <string.h>

/* 4 MB: enough to hide a launch and a wait, and small enough to stay in the cache. */
enum { CHUNK_VALUES = 1 << 19 };

/* Threads meet after each chunk, and on a busy machine that takes a whole time slice. Large grids
 * therefore get larger chunks. */
enum { USUAL_CHUNKS = 64, MOST_CHUNK_VALUES = 1 << 22 };

static enum wall_kind wall_kind_of(const struct model *model, int side) {
    static const enum wall_kind kinds[] = {[SIDE_DIRICHLET] = WALL_DIRICHLET,
                                           [SIDE_NEUMANN] = WALL_NEUMANN,
                                           [SIDE_ROBIN] = WALL_ROBIN,
                                           [SIDE_PERIODIC] = WALL_NONE,
                                           [SIDE_OPEN] = WALL_NEUMANN};
    return side < 2 * model->mesh.dimensions ? kinds[model->sides[side].type] : WALL_NONE;
}

static poisson_box slices_of(poisson_box box, int axis, int from, int to) {
    poisson_box slices = box;
    slices.lo[axis] = from < to ? from : to;
    slices.hi[axis] = (from < to ? to : from) + 1;
    return box_intersection(box, slices);
}

static void place_wall(struct problem *problem, int side) {
    const poisson_layout *layout = &problem->fv.layout;
    struct wall *wall = &problem->fv.wall[side];
    const int axis = side / 2, layers = problem->mesh.layers[side];
    const int unknown = side % 2 ? layout->last[axis] - layers : layout->first[axis] + layers;
    wall->kind = wall_is_nonlinear(problem, side) ? WALL_ROBIN : wall_kind_of(problem->model, side);
    wall->index = unknown;
    if (wall->kind == WALL_DIRICHLET && !problem->fv.cell_centred)
        wall->index += side % 2 ? 1 : -1;
    if (wall->kind == WALL_NONE)
        return;
    problem->walls[side].box = slices_of(problem->mine, axis, wall->index, wall->index);
    problem->walls[side].rim.box = slices_of(problem->mine, axis, wall->index, unknown);
}

static void place_points(struct problem *problem) {
    const struct mesh *mesh = &problem->mesh;
    const poisson_box owned = problem->partition->owned;
    problem->fv = (struct finite_volumes){.layout = problem->partition->layout,
                                          .cell_centred = mesh->cell_centred,
                                          .capacity = view_constant(1)};
    for (int axis = 0; axis < 3; axis++) {
        problem->zero_at[axis] = owned.lo[axis] + mesh->first_unknown[axis];
        problem->fv.axis[axis] = mesh_metrics(mesh, axis, problem->zero_at[axis]);
    }
    problem->mine = box_moved(mesh_points_of(mesh, owned), problem->zero_at, -1);
    for (int side = 0; side < SIDE_COUNT; side++)
        place_wall(problem, side);
    const int64_t points = box_points(problem->mine), row = mesh->points[0];
    int64_t chunk =
        points / USUAL_CHUNKS < MOST_CHUNK_VALUES ? points / USUAL_CHUNKS : MOST_CHUNK_VALUES;
    chunk = chunk > CHUNK_VALUES ? chunk : CHUNK_VALUES;
    chunk = chunk > row ? chunk : row;
    problem->staging_capacity = chunk < points ? chunk : points;
}

static int64_t result_count(const struct problem *problem) {
    return RESULT_ROOM + MAX_REDUCTION_TERMS * problem->region_count;
}

static double *carve(double *pool, int64_t *used, int64_t count) {
    *used += count;
    return pool ? pool + *used - count : NULL;
}

static int64_t metrics_count(const struct mesh *mesh, int axis) {
    const int layers = mesh->layers[2 * axis] + mesh->layers[2 * axis + 1];
    if (mesh_axis_is_uniform(mesh, axis) && !layers)
        return 0;
    return (int64_t)mesh->points[axis] + layers + 2 * METRICS_MARGIN;
}

static size_t edge_count(const struct mesh *mesh, int axis) {
    return mesh->edges[axis] ? (size_t)mesh_cells_along(mesh, axis) + 1 : 0;
}

/* Deals out the pool, which may be absent, and returns its size. */
static size_t deal(struct problem *problem) {
    const bool with_chunk = problem->backend->device.backend != POISSON_CPU;
    int64_t used = 0;
    problem->staged = carve(problem->pool, &used, with_chunk ? problem->staging_capacity : 0);
    problem->results = carve(problem->pool, &used, result_count(problem));
    problem->region_numbers = carve(problem->pool, &used, problem->region_count);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t per_point = sizeof(struct point_metrics) / sizeof(double);
        problem->positions[axis] =
            carve(problem->pool, &used, problem->mine.hi[axis] - problem->mine.lo[axis]);
        problem->tables[axis] = carve(problem->pool, &used,
                                      per_point * metrics_count(&problem->mesh, axis) +
                                          (int64_t)edge_count(&problem->mesh, axis));
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct wall_data *wall = &problem->walls[side];
        const bool robin = problem->fv.wall[side].kind == WALL_ROBIN;
        wall->data = carve(problem->pool, &used, box_points(wall->box));
        wall->transfer = carve(problem->pool, &used, robin ? box_points(wall->box) : 0);
        wall->tangent = carve(problem->pool, &used,
                              wall_is_nonlinear(problem, side) ? 3 * box_points(wall->box) : 0);
        wall->rim.memory = carve(problem->pool, &used, box_points(wall->rim.box));
    }
    return (size_t)used * sizeof(double);
}

size_t problem_place(struct problem *problem) {
    problem->backend = problem->kept.backend = problem->passing.backend =
        problem->partition->backend;
    place_points(problem);
    return deal(problem);
}

static bool load_positions(const struct problem *problem, int axis, struct error *error) {
    const int first = problem->mine.lo[axis], count = problem->mine.hi[axis] - first;
    double *positions = allocate((size_t)count, sizeof *positions, error);
    if (!positions)
        return false;
    for (int i = 0; i < count; i++)
        positions[i] = mesh_position(&problem->mesh, axis, first + i + problem->zero_at[axis]);
    problem->backend->type->copy(problem->backend, problem->positions[axis], positions,
                                 (size_t)count * sizeof *positions);
    const bool ok = backend_wait(problem->backend, error);
    free(positions);
    return ok;
}

/* The layers beyond an open side have no volume in the box. */
static struct point_metrics metrics_at(const struct mesh *mesh, int axis, int point) {
    const int upper = point >= mesh->points[axis];
    if ((point >= 0 && !upper) || !mesh->layers[2 * axis + upper])
        return mesh_point_metrics(mesh, axis, point);
    struct point_metrics metrics = mesh_point_metrics(mesh, axis, upper ? mesh->points[axis] : -1);
    metrics.width = 0;
    return metrics;
}

/* The table of an axis that is open or not uniform holds its points' metrics, and then its edges.
 */
static bool load_metrics(struct problem *problem, int axis, struct error *error) {
    struct mesh *mesh = &problem->mesh;
    struct backend *backend = problem->backend;
    struct axis_metrics *metrics = &problem->fv.axis[axis];
    const size_t count = (size_t)metrics_count(mesh, axis), edges = edge_count(mesh, axis);
    if (count == 0)
        return true;
    struct point_metrics *table = (struct point_metrics *)problem->tables[axis];
    const int margin = METRICS_MARGIN + mesh->layers[2 * axis];
    metrics->points = table + margin + problem->zero_at[axis];
    if (edges) {
        problem->edges[axis] = allocate(edges, sizeof(double), error);
        if (!problem->edges[axis])
            return false;
        mesh->edges[axis] = memcpy(problem->edges[axis], mesh->edges[axis], edges * sizeof(double));
        metrics->cells.edges = (const double *)(table + count);
        backend->type->copy(backend, table + count, mesh->edges[axis], edges * sizeof(double));
    }
    struct point_metrics *points = allocate(count, sizeof *points, error);
    if (!points)
        return false;
    for (size_t i = 0; i < count; i++)
        points[i] = metrics_at(mesh, axis, (int)i - margin);
    backend->type->copy(backend, table, points, count * sizeof *points);
    const bool ok = backend_wait(backend, error);
    free(points);
    return ok;
}

static double *pin(struct backend *backend, int64_t values, struct error *error) {
    const size_t bytes = (size_t)values * sizeof(double);
    double *memory = backend->type->allocate_pinned(backend, bytes);
    if (!memory)
        error_set(error, POISSON_ERROR_MACHINE,
                  "out of memory: %zu bytes of pinned host memory are needed", bytes);
    return memory;
}

struct staging {
    double *values;
};

double *problem_staging(const struct problem *problem, struct error *error) {
    if (!problem->staging->values)
        problem->staging->values = pin(problem->backend, problem->staging_capacity, error);
    return problem->staging->values;
}

bool problem_open(struct problem *problem, struct error *error) {
    struct backend *backend = problem->backend;
    problem->programs = program_store_create(backend, error);
    problem->cuts = allocate(1, sizeof *problem->cuts, error);
    problem->staging = allocate(1, sizeof *problem->staging, error);
    problem->regions = allocate((size_t)problem->region_count, sizeof *problem->regions, error);
    problem->pool = backend_allocate(backend, deal(problem), error);
    if (!problem->programs || !problem->cuts || !problem->staging || !problem->regions ||
        !problem->pool)
        return false;
    deal(problem);
    for (int axis = 0; axis < 3; axis++)
        if (!load_positions(problem, axis, error) || !load_metrics(problem, axis, error))
            return false;

    problem->fetched = pin(backend, result_count(problem), error);
    if (problem->fetched && backend->device.backend == POISSON_CPU)
        return (problem->staged = problem_staging(problem, error)) != NULL;
    return problem->fetched != NULL;
}

bool problem_open_labels(struct problem *problem, struct error *error) {
    const poisson_layout *layout = &problem->fv.layout;
    if (!problem->labels)
        problem->labels =
            backend_allocate(problem->backend, layout_length(layout) * sizeof(uint16_t), error);
    if (!agree(problem, problem->labels != NULL, error))
        return false;
    problem->fv.region = problem->labels + layout_lead(layout);
    return true;
}

poisson_box problem_with_neighbours(const struct problem *problem) {
    poisson_box box = problem->mine;
    for (int axis = 0; axis < problem->mesh.dimensions; axis++) {
        const bool periodic = problem->mesh.periodic[axis];
        const int zero_at = problem->zero_at[axis];
        box.lo[axis] -= periodic || box.lo[axis] + zero_at > 0;
        box.hi[axis] += periodic || box.hi[axis] + zero_at < problem->mesh.points[axis];
    }
    return box;
}

bool problem_open_spare(struct problem *problem, struct view *view, struct error *error) {
    if (!problem->spare.origin)
        problem->spare = pool_array(&problem->passing, &problem->fv.layout, POISSON_FLOAT64);
    *view = view_of_level(problem->spare, &problem->fv.layout);
    return pool_agree(&problem->passing, problem->partition->comm, error);
}

bool problem_keep_spare(struct problem *problem, poisson_box box, poisson_precision precision,
                        struct view *copy, struct error *error) {
    halo_fill(problem->partition, problem->spare);
    for (int axis = 0; axis < 3 && box_points(box); axis++) {
        box.lo[axis]--;
        box.hi[axis]++;
    }
    box = box_intersection(box, problem_with_neighbours(problem));
    if (!copy->values.origin)
        *copy = view_packed(
            pool_allocate(&problem->kept, (size_t)box_points(box) * precision_bytes(precision)),
            box);
    copy->values.precision = precision;
    if (!pool_agree(&problem->kept, problem->partition->comm, error))
        return false;
    run_copy_view(
        problem->backend, box,
        &(struct copy_view_args){view_of_level(problem->spare, &problem->fv.layout), *copy});
    return true;
}

bool scratch_reserve(struct backend *backend, struct scratch *scratch, size_t bytes,
                     struct error *error) {
    if (bytes <= scratch->bytes)
        return true;
    if (scratch->memory)
        backend->type->release(backend, scratch->memory);
    scratch->memory = backend_allocate(backend, bytes, error);
    scratch->bytes = scratch->memory ? bytes : 0;
    return scratch->memory != NULL;
}

static void release(struct backend *backend, void *memory) {
    if (memory)
        backend->type->release(backend, memory);
}

void problem_release_parts(struct problem *problem) {
    struct parts *parts = &problem->parts;
    release(problem->backend, parts->memory);
    release(problem->backend, parts->limbs);
    free(parts->seams.set_of);
    free(parts->seams.limbs);
    free(parts->seams.sums);
    free(parts->seams.peaks);
    *parts = (struct parts){0};
}

void problem_close(struct problem *problem) {
    struct backend *backend = problem->backend;
    struct matrix *spatial = &problem->spatial;
    if (problem->system.matrix.shift.origin != spatial->shift.origin)
        system_release(&problem->system, &problem->system.matrix.shift);
    struct array *arrays[] = {
        &spatial->shift,    &spatial->face[0],  &spatial->face[1],       &spatial->face[2],
        &problem->reaction, &problem->capacity, &problem->region_values, &problem->factored.profile,
        &problem->state,    &problem->slope,    &problem->links[0],      &problem->links[1],
        &problem->links[2]};
    for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++)
        array_release(arrays[i], backend, &problem->fv.layout);
    for (int axis = 0; axis < 3; axis++) {
        array_release(&problem->conductivity[axis], backend, &problem->fv.layout);
        free(problem->edges[axis]);
    }
    for (int region = 0; problem->regions && region < problem->region_count; region++)
        release(backend, problem->regions[region].reach.memory);
    problem_release_parts(problem);
    floating_release(&problem->floating.system);
    pool_release(&problem->kept);
    pool_release(&problem->passing);
    release(backend, problem->labels);
    release(backend, problem->pool);
    if (problem->fetched)
        backend->type->release_pinned(backend, problem->fetched);
    if (problem->staging && problem->staging->values)
        backend->type->release_pinned(backend, problem->staging->values);
    free(problem->staging);
    if (problem->cuts) {
        release(backend, problem->cuts->flags.memory);
        release(backend, problem->cuts->points.memory);
    }
    free(problem->cuts);
    free(problem->regions);
    program_store_destroy(problem->programs);
    formula_parts_free(&problem->factored.parts);
    *problem = (struct problem){0};
}

bool problem_fetch(const struct problem *problem, int count, struct error *error) {
    return backend_fetch(problem->backend, problem->fetched, problem->results,
                         (size_t)count * sizeof(double), error);
}

bool problem_sum(const struct problem *problem, int count, struct error *error) {
    if (!agree(problem, problem_fetch(problem, count, error), error))
        return false;
    comm_sum(problem->partition->comm, problem->fetched, count);
    return true;
}

bool problem_max(const struct problem *problem, int count, struct error *error) {
    if (!agree(problem, problem_fetch(problem, count, error), error))
        return false;
    comm_max(problem->partition->comm, problem->fetched, count);
    return true;
}

void extremes_join(struct extremes *extremes, struct extremes more) {
    extremes->least = fmin(extremes->least, more.least);
    extremes->greatest = fmax(extremes->greatest, more.greatest);
}

void extremes_share(const struct problem *problem, struct extremes *extremes) {
    double maxima[2] = {-extremes->least, extremes->greatest};
    comm_max(problem->partition->comm, maxima, 2);
    *extremes = (struct extremes){-maxima[0], maxima[1]};
}
