#include "assemble/field_stream.h"

#include <stdlib.h>

#include "assemble/cuts.h"
#include "assemble/shapes.h"
#include "io/image/labelling.h"
#include "operations/labels.h"
#include "operations/nonlinear_data.h"
#include "operations/sampling.h"

/* A field that is open for reading. One of `view`, `rows` and `formula` has its values. */
struct open_field {
    const struct problem *problem;
    const struct sampling *sampling;
    bool in_place;
    struct view view;
    struct row_source rows;
    struct sample_formula_args formula;
    unsigned axes;               /* Those along which values differ, as FORMULA_X and so on. */
    struct field_reader *reader; /* Or NULL. */
    struct labelling *labelling; /* Of an array with a map; or NULL. */
    double *plane;               /* A side's own file; or NULL. */
};

double sampling_coordinate(const struct problem *problem, int side, int axis, int index) {
    const struct mesh *mesh = &problem->mesh;
    if (side != NO_SIDE && side / 2 == axis)
        return side % 2 ? mesh->upper[axis] : mesh->lower[axis];
    return mesh_position(mesh, axis, index + problem->zero_at[axis]);
}

static poisson_box whole_grid(const struct problem *problem) {
    const int *points = problem->mesh.points;
    const poisson_box grid = {{0, 0, 0}, {points[0], points[1], points[2]}};
    return box_moved(grid, problem->zero_at, -1);
}

struct view point_numbering(const struct problem *problem) {
    return view_packed(NULL, whole_grid(problem));
}

static unsigned formula_axes(const struct sampling *sampling) {
    const unsigned across = sampling->side == NO_SIDE ? 0 : 1U << sampling->side / 2;
    const unsigned uses = formula_uses(sampling->field->formula);
    return (uses & FORMULA_U ? FORMULA_SPACE : uses & FORMULA_SPACE) & ~across;
}

bool sampling_is_uniform(const struct problem *problem, const struct sampling *sampling,
                         double *value) {
    const struct field *field = sampling->field;
    if (sampling->rows)
        return false;
    *value = field->number;
    if (field_uses_u(field)) {
        *value = 1;
        return !problem->has_state && !(formula_uses(field->formula) & FORMULA_SPACE);
    }
    if (field->kind != FIELD_FORMULA || formula_axes(sampling))
        return field->kind == FIELD_NUMBER;
    double at[FORMULA_VARIABLES] = {0, 0, 0, sampling->time};
    for (int axis = 0; axis < 3; axis++)
        at[axis] = sampling_coordinate(problem, sampling->side, axis, 0);
    *value = cuts_mean_in_time(problem, sampling, formula_value(field->formula, at));
    return true;
}

static struct view positions_along(const struct problem *problem, int side, int axis) {
    if (side != NO_SIDE && side / 2 == axis)
        return view_constant(sampling_coordinate(problem, side, axis, 0));
    const int64_t stride[3] = {axis == 0, axis == 1, axis == 2};
    return view_strided((struct array){problem->positions[axis], POISSON_FLOAT64}, problem->mine,
                        stride);
}

bool sampling_formula_args(const struct problem *problem, const struct sampling *sampling,
                           struct sample_formula_args *args, struct error *error) {
    *args =
        (struct sample_formula_args){.time = sampling->time,
                                     .field = view_of_level(problem->state, &problem->fv.layout),
                                     .nudge = sampling->nudge};
    for (int axis = 0; axis < 3; axis++)
        args->position[axis] = positions_along(problem, sampling->side, axis);
    return program_store_get(problem->programs, sampling->field, &args->program, error);
}

static bool read_file_rows(void *context, int64_t first_row, int64_t rows, double *values,
                           struct error *error) {
    const struct field_reader *reader = context;
    return field_reader_read(reader, first_row, rows, values, field_reader_shape(reader).size[0],
                             error);
}

/* A file with the values of one side alone is small enough to read at once. */
static bool read_plane(struct open_field *opened, struct error *error) {
    const struct shape shape = field_reader_shape(opened->reader);
    opened->plane = allocate((size_t)(shape.size[0] * shape_rows(&shape)), sizeof(double), error);
    poisson_box plane = whole_grid(opened->problem);
    const int axis = opened->sampling->side / 2;
    plane.hi[axis] = plane.lo[axis] + 1;
    opened->view = view_packed(opened->plane, plane);
    return opened->plane &&
           read_file_rows(opened->reader, 0, shape_rows(&shape), opened->plane, error);
}

struct field_file field_file_of(const struct field *field, int threads) {
    return (struct field_file){field->path,
                               field->dataset,
                               field->has_range ? field->range : NULL,
                               threads,
                               .type = field->type,
                               .map = label_map_size(&field->map) ? &field->map : NULL,
                               .outlines = field->outlines,
                               .missing_is_zero = field->missing_is_zero};
}

static bool open_file(struct open_field *opened, struct error *error) {
    const struct field *field = opened->sampling->field;
    struct field_file file = field_file_of(field, opened->problem->threads);
    file.takes_any = opened->problem->points.voids > 0;
    const struct shape grid = shape_of_grid(&opened->problem->mesh);
    opened->reader = field_reader_open(&file, &grid, error);
    if (!opened->reader)
        return false;
    const struct shape shape = field_reader_shape(opened->reader);
    const int side = opened->sampling->side;
    if (shapes_match(&shape, &grid)) {
        opened->rows = (struct row_source){read_file_rows, opened->reader};
        return true;
    }
    if (side != NO_SIDE && shape_fits_side(&shape, &grid, side))
        return read_plane(opened, error);
    return refuse_shape(field->path, &shape, &grid, side, error);
}

static bool open_array(struct open_field *opened, struct error *error) {
    static const struct shading plain_numbers = {0};
    const struct field *field = opened->sampling->field;
    if (!view_of_array(opened->problem, &field->array, opened->sampling->side, &opened->view,
                       &opened->in_place, error))
        return false;
    if (!label_map_size(&field->map))
        return true;
    opened->labelling = allocate(1, sizeof *opened->labelling, error);
    if (opened->labelling)
        *opened->labelling = (struct labelling){&field->map, .shading = &plain_numbers};
    return opened->labelling != NULL;
}

static bool open_values(struct open_field *opened, struct error *error) {
    const struct sampling *sampling = opened->sampling;
    const struct field *field = sampling->field;
    double value;
    if (sampling->rows) {
        opened->rows = *sampling->rows;
    } else if (sampling_is_uniform(opened->problem, sampling, &value)) {
        opened->view = view_constant(value);
        opened->in_place = true;
    } else if (field->kind == FIELD_FORMULA) {
        opened->axes = sampling->weight ? FORMULA_SPACE : formula_axes(sampling);
        return sampling_formula_args(opened->problem, sampling, &opened->formula, error);
    } else if (field->kind == FIELD_FILE) {
        return open_file(opened, error);
    } else {
        return open_array(opened, error);
    }
    return true;
}

static bool read_rows(const struct open_field *opened, poisson_box box, double *values,
                      struct error *error) {
    const struct problem *problem = opened->problem;
    const int *points = opened->problem->mesh.points;
    const poisson_box in_file = box_moved(box, problem->zero_at, 1);
    const int64_t plane = box.hi[1] - box.lo[1];
    const int planes = plane == points[1] ? box.hi[2] - box.lo[2] : 1; /* That follow each other. */
    for (int z = in_file.lo[2]; z < in_file.hi[2]; z += planes) {
        if (!opened->rows.read(opened->rows.context, (int64_t)z * points[1] + in_file.lo[1],
                               plane * planes, values, error))
            return false;
        values += plane * planes * points[0];
    }
    return true;
}

/* Where the formula jumps, replaces its samples by means. The conductivity's go to its links. */
static bool average(const struct open_field *opened, poisson_box box, const struct view *samples,
                    struct error *error) {
    const struct problem *problem = opened->problem;
    struct sampling chunk = *opened->sampling;
    if (!sampling_averaged_axes(&chunk) || model_conductivity_axes(problem->model, chunk.field))
        return true;
    chunk.box = box;
    int64_t count;
    return cuts_find(problem, &chunk, &count, error) &&
           cuts_average(problem, &chunk, count, samples, error);
}

static bool is_whole(const struct open_field *opened) {
    return precision_is_whole(opened->view.values.precision);
}

/* Only labels come from a device's array: they are mapped on the host. */
static bool copy_to_host(const struct open_field *opened, poisson_box box, double *values,
                         struct error *error) {
    const struct problem *problem = opened->problem;
    if (!opened->in_place || problem->staged == values) {
        const struct view staging = view_packed(values, box);
        if (is_whole(opened))
            host_widen_labels(box, &(struct widen_labels_args){opened->view, staging});
        else
            host_copy(problem->threads, box, &opened->view, &staging);
        return true;
    }
    struct backend *backend = problem->backend;
    const struct view staged = view_packed(problem->staged, box);
    if (is_whole(opened))
        run_widen_labels(backend, box, &(struct widen_labels_args){opened->view, staged});
    else
        run_copy_view(backend, box, &(struct copy_view_args){opened->view, staged});
    return backend_fetch(backend, values, problem->staged, (size_t)box_points(box) * sizeof(double),
                         error);
}

/* A formula that jumps in u takes its mean over each volume's range of u. It then follows the field
 * without jumps, which could leave the discrete problem with no solution. */
static bool needs_range_of_u(const struct problem *problem, const struct sampling *sampling) {
    const struct field *field = sampling->field;
    return field_uses_u(field) &&
           (!problem->has_state || sampling->from.origin ||
            (field_averaged_axes(field) & FORMULA_U && !model_is_capacity(problem->model, field)));
}

static bool sample_over_u(const struct problem *problem, const struct sampling *sampling,
                          poisson_box box, struct error *error) {
    struct sample_means_args args = {.averaged =
                                         sampling_averaged_axes(sampling) &&
                                         !model_conductivity_axes(problem->model, sampling->field),
                                     .fv = problem->fv,
                                     .from = sampling->from,
                                     .to = view_packed(problem->staged, box)};
    if (!cuts_describe(problem, sampling, &args.formula, error))
        return false;
    if (problem->has_state)
        run_sample_means(problem->backend, box, &args);
    else
        run_sample_support(problem->backend, box,
                           &(struct sample_support_args){args.formula, args.to});
    return true;
}

static bool widen_conductivity(const struct problem *problem, const struct sampling *sampling,
                               poisson_box box, struct error *error) {
    if (!problem->has_state || !field_uses_u(sampling->field) ||
        !model_is_conductivity(problem->model, sampling->field))
        return true;
    struct widen_samples_args args = {
        .fv = problem->fv, .box = box, .samples = view_packed(problem->staged, box)};
    if (!cuts_describe(problem, sampling, &args.formula, error))
        return false;
    box.hi[0] = (int)divide_up(box.hi[0] - box.lo[0], POINTS_IN_A_RUN);
    box.lo[0] = 0;
    run_widen_samples(problem->backend, box, &args);
    return true;
}

/* Leaves the values of a box packed in `staged`. */
static bool stage(const struct open_field *opened, poisson_box box, struct error *error) {
    const struct problem *problem = opened->problem;
    if (needs_range_of_u(problem, opened->sampling))
        return sample_over_u(problem, opened->sampling, box, error) &&
               widen_conductivity(problem, opened->sampling, box, error);
    if (opened->formula.program.code) {
        struct sample_formula_args args = opened->formula;
        args.to = view_packed(problem->staged, box);
        run_sample_formula(problem->backend, box, &args);
        return average(opened, box, &args.to, error) &&
               widen_conductivity(problem, opened->sampling, box, error);
    }
    if (opened->in_place && !opened->labelling) { /* Whole numbers. */
        run_widen_labels(
            problem->backend, box,
            &(struct widen_labels_args){opened->view, view_packed(problem->staged, box)});
        return true;
    }
    double *staging = problem_staging(problem, error);
    if (!staging || !(opened->rows.read ? read_rows : copy_to_host)(opened, box, staging, error))
        return false;
    if (opened->labelling)
        labelling_map(opened->labelling, staging, box_points(box));
    if (problem->staged != staging)
        problem->backend->type->copy(problem->backend, problem->staged, staging,
                                     (size_t)box_points(box) * sizeof(double));
    return true;
}

static bool consume(const struct problem *problem, const struct sample_chunk *chunk,
                    const struct consumer *consumer, double *totals, struct error *error) {
    const int count = consumer->sums + consumer->maxima;
    consumer->consume(problem, chunk, consumer->context);
    if (!problem_fetch(problem, count, error))
        return false;
    for (int i = 0; i < count; i++)
        totals[i] = reduction_join(i >= consumer->sums, totals[i], problem->fetched[i]);
    return true;
}

/* The box to stage: whole rows of a file, and one point along an axis that a formula ignores. */
static poisson_box distinct_values(const struct open_field *opened) {
    poisson_box box = opened->sampling->box;
    for (int axis = 0; axis < 3; axis++)
        if (!(opened->axes & 1U << axis))
            box.hi[axis] = box.lo[axis] + 1;
    if (opened->rows.read) {
        box.lo[0] = opened->problem->mine.lo[0];
        box.hi[0] = opened->problem->mine.hi[0];
    }
    return box;
}

static bool stream(const struct open_field *opened, const struct consumer *consumer, double *totals,
                   struct error *error) {
    const struct problem *problem = opened->problem;
    const poisson_box wanted = opened->sampling->box, distinct = distinct_values(opened);
    poisson_box staged = {{0}, {0}};
    while (next_chunk(distinct, problem->staging_capacity, &staged)) {
        struct sample_chunk chunk = {wanted, view_packed(problem->staged, staged), false};
        for (int axis = 1; axis < 3; axis++)
            if (opened->axes & 1U << axis) {
                chunk.box.lo[axis] = staged.lo[axis];
                chunk.box.hi[axis] = staged.hi[axis];
            }
        if (!stage(opened, staged, error) ||
            !consume(opened->problem, &chunk, consumer, totals, error))
            return false;
    }
    return true;
}

/* An empty region is refused in any case, but here the labels that were met can be named. */
static bool check_labels(const struct open_field *opened, struct error *error) {
    const struct field *field = opened->sampling->field;
    const struct labelling *labelling = opened->labelling;
    if (labelling && !labelling_is_sound(labelling))
        return label_map_refuse(&field->map, &labelling->found, labelling->lacking, error);
    const struct label_set *found = labelling        ? &labelling->found
                                    : opened->reader ? opened->reader->found
                                                     : NULL;
    return !found || !field->outlines ||
           box_points(opened->sampling->box) < box_points(whole_grid(opened->problem)) ||
           label_map_check_label(&field->map, found, error);
}

bool field_stream(const struct problem *problem, const struct sampling *sampling,
                  const struct consumer *consumer, double *totals, struct error *error) {
    for (int i = 0; i < consumer->sums + consumer->maxima; i++)
        totals[i] = reduction_identity(i >= consumer->sums);
    if (!box_points(sampling->box))
        return true;
    struct open_field opened = {.problem = problem, .sampling = sampling, .axes = FORMULA_SPACE};
    bool ok = open_values(&opened, error);
    if (ok && opened.in_place && !opened.labelling && !is_whole(&opened))
        ok = consume(problem, &(struct sample_chunk){sampling->box, opened.view, true}, consumer,
                     totals, error);
    else if (ok)
        ok = stream(&opened, consumer, totals, error);
    ok = ok && check_labels(&opened, error);
    free(opened.labelling);
    field_reader_close(opened.reader);
    free(opened.plane);
    if (!ok && !sampling->rows)
        origin_prefix(error, &sampling->field->origin);
    return ok;
}
