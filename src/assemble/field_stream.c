#include "assemble/field_stream.h"

#include <stdlib.h>

#include "assemble/shapes.h"
#include "cpu/team.h"

enum { SPACE = FORMULA_X | FORMULA_Y | FORMULA_Z };

/* Formulas are so slow that fewer points are worth a team than elsewhere. */
enum { FORMULA_COST = 16 };

/* A field that is open for reading. One of `view`, `rows` and `formula` has its values. */
struct supply {
    const struct problem *problem;
    const struct sampling *sampling;
    bool in_place;
    struct view view;
    struct row_source rows;
    const struct formula *formula;
    unsigned axes;               /* Those along which values differ, as FORMULA_X and so on. */
    struct field_reader *reader; /* Or NULL. */
    double *plane;               /* A side's own file; or NULL. */
};

double sampling_coordinate(const struct problem *problem, int side, int axis, int index) {
    const struct geometry *geometry = &problem->geometry;
    if (side != NO_SIDE && side / 2 == axis)
        return side % 2 ? geometry->upper[axis] : geometry->lower[axis];
    return geometry_coordinate(geometry, axis, index + problem->data->zero_at[axis]);
}

static poisson_box whole_grid(const struct problem *problem) {
    const int *points = problem->geometry.points;
    const poisson_box grid = {{0, 0, 0}, {points[0], points[1], points[2]}};
    return box_moved(grid, problem->data->zero_at, -1);
}

struct view point_numbering(const struct problem *problem) {
    return view_packed(NULL, whole_grid(problem));
}

static unsigned formula_axes(const struct sampling *sampling) {
    const unsigned across = sampling->side == NO_SIDE ? 0 : 1U << sampling->side / 2;
    return formula_uses(sampling->field->formula) & SPACE & ~across;
}

bool sampling_is_uniform(const struct problem *problem, const struct sampling *sampling,
                         double *value) {
    const struct field *field = sampling->field;
    if (sampling->rows)
        return false;
    *value = field->number;
    if (field->kind != FIELD_FORMULA || formula_axes(sampling))
        return field->kind == FIELD_NUMBER;
    double at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = sampling_coordinate(problem, sampling->side, axis, 0);
    if (!formula_row(field->formula, at, 1, at[1], at[2], sampling->time, value))
        *value = NAN;
    return true;
}

static bool read_file_rows(void *context, int64_t first_row, int64_t rows, double *values,
                           struct error *error) {
    const struct field_reader *reader = context;
    return field_reader_read(reader, first_row, rows, values, field_reader_shape(reader).size[0],
                             error);
}

/* A file with the values of one side alone is small enough to read at once. */
static bool read_plane(struct supply *supply, struct error *error) {
    const struct shape shape = field_reader_shape(supply->reader);
    supply->plane = allocate((size_t)(shape.size[0] * shape_rows(&shape)), sizeof(double), error);
    poisson_box plane = whole_grid(supply->problem);
    const int axis = supply->sampling->side / 2;
    plane.hi[axis] = plane.lo[axis] + 1;
    supply->view = view_packed(supply->plane, plane);
    return supply->plane &&
           read_file_rows(supply->reader, 0, shape_rows(&shape), supply->plane, error);
}

static bool open_file(struct supply *supply, struct error *error) {
    const struct field *field = supply->sampling->field;
    const struct field_file file = {field->path, field->dataset,
                                    field->has_range ? field->range : NULL,
                                    supply->problem->data->threads};
    const struct shape grid = shape_of_grid(&supply->problem->geometry);
    supply->reader = field_reader_open(&file, &grid, error);
    if (!supply->reader)
        return false;
    const struct shape shape = field_reader_shape(supply->reader);
    const int side = supply->sampling->side;
    if (shapes_match(&shape, &grid)) {
        supply->rows = (struct row_source){read_file_rows, supply->reader};
        return true;
    }
    if (side != NO_SIDE && shape_fits_side(&shape, &grid, side))
        return read_plane(supply, error);
    return refuse_shape(field->path, &shape, &grid, side, error);
}

static bool supply_open(struct supply *supply, struct error *error) {
    const struct sampling *sampling = supply->sampling;
    const struct field *field = sampling->field;
    double value;
    if (sampling->rows) {
        supply->rows = *sampling->rows;
    } else if (sampling_is_uniform(supply->problem, sampling, &value)) {
        supply->view = view_constant(value);
        supply->in_place = true;
    } else if (field->kind == FIELD_FORMULA) {
        supply->formula = field->formula;
        supply->axes = formula_axes(sampling);
    } else if (field->kind == FIELD_FILE) {
        return open_file(supply, error);
    } else {
        return view_of_array(supply->problem, &field->array, sampling->side, &supply->view,
                             &supply->in_place, error);
    }
    return true;
}

static bool evaluate_row(const void *context, poisson_box box, int y, int z) {
    const struct supply *supply = context;
    const struct problem *problem = supply->problem;
    const struct problem_data *data = problem->data;
    const int side = supply->sampling->side;
    const int64_t width = box.hi[0] - box.lo[0];
    const int64_t row = (int64_t)(z - box.lo[2]) * (box.hi[1] - box.lo[1]) + (y - box.lo[1]);
    const double only_x = sampling_coordinate(problem, side, 0, box.lo[0]);
    const double *x = width > 1 ? data->x + box.lo[0] + data->zero_at[0] : &only_x;
    return formula_row(supply->formula, x, (size_t)width, sampling_coordinate(problem, side, 1, y),
                       sampling_coordinate(problem, side, 2, z), supply->sampling->time,
                       data->staging + row * width);
}

static bool evaluate(const struct supply *supply, poisson_box box, struct error *error) {
    const int threads = team_size(supply->problem->data->threads, FORMULA_COST * box_points(box));
    return host_for_each_row(threads, box, evaluate_row, supply) ||
           FAIL_MACHINE(error, "out of memory while evaluating the formula");
}

static bool read_rows(const struct supply *supply, poisson_box box, struct error *error) {
    const struct problem_data *data = supply->problem->data;
    const int *points = supply->problem->geometry.points;
    const poisson_box in_file = box_moved(box, data->zero_at, 1);
    const int64_t plane = box.hi[1] - box.lo[1];
    const int planes = plane == points[1] ? box.hi[2] - box.lo[2] : 1; /* That follow each other. */
    double *values = data->staging;
    for (int z = in_file.lo[2]; z < in_file.hi[2]; z += planes) {
        if (!supply->rows.read(supply->rows.context, (int64_t)z * points[1] + in_file.lo[1],
                               plane * planes, values, error))
            return false;
        values += plane * planes * points[0];
    }
    return true;
}

/* Leaves the values of a box packed in `staged`. */
static bool stage(const struct supply *supply, poisson_box box, struct error *error) {
    const struct problem_data *data = supply->problem->data;
    if (supply->formula || supply->rows.read) {
        if (!(supply->formula ? evaluate : read_rows)(supply, box, error))
            return false;
    } else {
        const struct view staging = view_packed(data->staging, box);
        host_copy(data->threads, box, &supply->view, &staging);
    }
    if (data->staged != data->staging)
        data->backend->type->copy(data->backend, data->staged, data->staging,
                                  (size_t)box_points(box) * sizeof(double));
    return true;
}

static bool consume(const struct problem *problem, const struct chunk *chunk,
                    const struct consumer *consumer, double *totals, struct error *error) {
    const int count = consumer->sums + consumer->maxima;
    consumer->consume(problem, chunk, consumer->context);
    if (!data_fetch(problem, count, error))
        return false;
    for (int i = 0; i < count; i++)
        totals[i] = reduction_join(i >= consumer->sums, totals[i], problem->data->fetched[i]);
    return true;
}

/* The box to stage: whole rows of a file, and one point along an axis that a formula ignores. */
static poisson_box distinct_values(const struct supply *supply) {
    poisson_box box = supply->sampling->box;
    for (int axis = 0; axis < 3; axis++)
        if (!(supply->axes & 1U << axis))
            box.hi[axis] = box.lo[axis] + 1;
    if (supply->rows.read) {
        box.lo[0] = supply->problem->data->mine.lo[0];
        box.hi[0] = supply->problem->data->mine.hi[0];
    }
    return box;
}

static bool stream(const struct supply *supply, const struct consumer *consumer, double *totals,
                   struct error *error) {
    const struct problem_data *data = supply->problem->data;
    const poisson_box wanted = supply->sampling->box, distinct = distinct_values(supply);
    poisson_box staged = {{0}, {0}};
    while (next_chunk(distinct, data->staging_capacity, &staged)) {
        struct chunk chunk = {wanted, view_packed(data->staged, staged), false};
        for (int axis = 1; axis < 3; axis++)
            if (supply->axes & 1U << axis) {
                chunk.box.lo[axis] = staged.lo[axis];
                chunk.box.hi[axis] = staged.hi[axis];
            }
        if (!stage(supply, staged, error) ||
            !consume(supply->problem, &chunk, consumer, totals, error))
            return false;
    }
    return true;
}

bool feed(const struct problem *problem, const struct sampling *sampling,
          const struct consumer *consumer, double *totals, struct error *error) {
    for (int i = 0; i < consumer->sums + consumer->maxima; i++)
        totals[i] = reduction_identity(i >= consumer->sums);
    if (!box_points(sampling->box))
        return true;
    struct supply supply = {.problem = problem, .sampling = sampling, .axes = SPACE};
    bool ok = supply_open(&supply, error);
    if (ok && supply.in_place)
        ok = consume(problem, &(struct chunk){sampling->box, supply.view, true}, consumer, totals,
                     error);
    else if (ok)
        ok = stream(&supply, consumer, totals, error);
    field_reader_close(supply.reader);
    free(supply.plane);
    if (!ok && !sampling->rows)
        origin_prefix(error, &sampling->field->origin);
    return ok;
}
