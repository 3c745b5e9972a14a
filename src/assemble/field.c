#include "assemble/field.h"

#include "assemble/drawing.h"
#include "assemble/field_check.h"
#include "assemble/mean.h"
#include "assemble/shapes.h"
#include "mesh/halo.h"
#include "operations/sampling.h"
#include "operations/surface_data.h"

/* An earlier answer is NaN in its voids, which may have moved since. A first guess can do without
 * those values, but the state of a transient problem cannot. */
static bool may_have_gaps(const struct problem *problem, const struct field *field) {
    return !problem->model->transient && field->kind != FIELD_FORMULA &&
           (problem->points.voids > 0 || field->has_voids);
}

bool problem_load_field(struct problem *problem, struct array u, const struct field *field,
                        const struct row_source *rows, struct error *error) {
    const poisson_layout *layout = &problem->fv.layout;
    struct field_check check = {sampling_of(problem, field, 0),
                                VALUE_STORABLE,
                                0,
                                problem_unknowns(problem),
                                view_of_level(u, layout),
                                .skips_nan = !rows && may_have_gaps(problem, field),
                                .skips_hidden = true};
    check.sampling.rows = rows;
    double number;
    const bool is_number = field_check_is_number(problem, &check, &number);
    const bool is_zero = is_number && number == 0;
    if (is_zero || problem->labels || check.skips_nan || problem->system.open)
        array_zero(u, problem->backend, layout);
    if (is_zero)
        return true;
    if (is_number && !problem->labels)
        run_copy_view(problem->backend, check.kept,
                      &(struct copy_view_args){view_constant(number), check.to});
    else if (!agree(problem, field_check(problem, &check, NULL, error), error))
        return false;
    halo_fill(problem->partition, u);
    if (problem->fv.cut) {
        run_fill_hidden(problem->backend, check.kept, &(struct fill_hidden_args){problem->fv, u});
        halo_fill(problem->partition, u);
    }
    return true;
}

bool problem_centre_field(struct problem *problem, struct array u, struct error *error) {
    struct solution solution;
    if (!problem_solution(problem, u, &solution, error))
        return false;
    if (solution.shift == 0 && !solution.part_means)
        return true;
    run_centre_field(problem->backend, layout_box(&problem->fv.layout),
                     &(struct centre_field_args){whole_field(problem, &solution)});
    halo_fill(problem->partition, u);
    return true;
}

static void show(const struct problem *problem, const void *shown, struct quantity quantity,
                 poisson_box box, struct view to) {
    const struct differences *field = shown;
    if (quantity.kind == QUANTITY_VALUE)
        run_show_field(problem->backend, box, &(struct show_field_args){field->field, to});
    else if (quantity.kind == QUANTITY_LABEL)
        drawing_show_labels(problem, box, to);
    else if (quantity.kind == QUANTITY_CONDUCTIVITY)
        run_copy_view(problem->backend, box,
                      &(struct copy_view_args){problem->fv.conductivity[0], to});
    else
        run_show_component(problem->backend, box,
                           &(struct show_component_args){*field, quantity.kind == QUANTITY_FLUX,
                                                         quantity.axis, to});
}

struct shown_field shown_differences(const struct differences *field) {
    return (struct shown_field){show, field};
}

static bool show_on_host(const struct problem *problem, struct shown_field field,
                         struct quantity quantity, poisson_box box, struct view to,
                         struct error *error) {
    if (problem->backend->device.backend == POISSON_CPU) {
        field.show(problem, field.field, quantity, box, to);
        return backend_wait(problem->backend, error);
    }
    double *staging = problem_staging(problem, error);
    if (!staging)
        return false;
    poisson_box chunk = {{0}, {0}};
    while (next_chunk(box, problem->staging_capacity, &chunk)) {
        field.show(problem, field.field, quantity, chunk, view_packed(problem->staged, chunk));
        if (!backend_fetch(problem->backend, staging, problem->staged,
                           (size_t)box_points(chunk) * sizeof(double), error))
            return false;
        const struct view from = view_packed(staging, chunk);
        host_copy(problem->threads, chunk, &from, &to);
    }
    return true;
}

bool problem_read_rows(struct problem *problem, struct shown_field field, struct quantity quantity,
                       int64_t first_row, int64_t rows, double *values, struct error *error) {
    const int width = problem->mesh.points[0], plane = problem->mesh.points[1];
    /* The end of a plane, then whole planes, then the start of one. */
    for (int64_t done = 0; done < rows;) {
        const int y = (int)((first_row + done) % plane), z = (int)((first_row + done) / plane);
        const int64_t left = rows - done;
        const int end = y + left < plane ? y + (int)left : plane;
        const int planes = y == 0 && left >= plane ? (int)(left / plane) : 1;
        const poisson_box box =
            box_moved((poisson_box){{0, y, z}, {width, end, z + planes}}, problem->zero_at, -1);
        if (!show_on_host(problem, field, quantity, box, view_packed(values + done * width, box),
                          error))
            return false;
        done += (int64_t)(end - y) * planes;
    }
    return true;
}

bool problem_read_side(struct problem *problem, struct shown_field field, struct quantity quantity,
                       int side, const poisson_array *array, struct error *error) {
    poisson_box mine = problem->mine;
    struct view to;
    bool in_place;
    if (!view_of_array(problem, array, side, &to, &in_place, error))
        return false;
    if (side != NO_SIDE && to.stride[side / 2] == 0)
        mine = box_layer(mine, side);
    if (!in_place)
        return show_on_host(problem, field, quantity, mine, to, error);
    field.show(problem, field.field, quantity, mine, to);
    return array->memory == POISSON_CUDA || backend_wait(problem->backend, error);
}

bool problem_read_array(struct problem *problem, struct shown_field field, struct quantity quantity,
                        const poisson_array *array, struct error *error) {
    return problem_read_side(problem, field, quantity, NO_SIDE, array, error);
}
