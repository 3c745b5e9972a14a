/* Whole fields, on their way into and out of the unknowns. */
#include "assemble/field_check.h"
#include "assemble/shapes.h"
#include "mesh/halo.h"
#include "operations/sampling.h"

static bool load(struct problem *problem, struct array u, const struct field *field,
                 const struct row_source *rows, struct error *error) {
    const struct problem_data *data = problem->data;
    const poisson_layout *layout = &data->model.layout;
    struct intake intake = {sampling_of(problem, field, 0), DEMAND_STORABLE, 0, layout_box(layout),
                            view_of_level(u, layout)};
    intake.sampling.rows = rows;
    double number;
    const bool is_number = intake_is_number(problem, &intake, &number);
    const bool is_zero = is_number && number == 0;
    if (is_zero || data->region_count)
        array_zero(u, data->backend, layout);
    if (is_zero)
        return true;
    if (is_number && !data->region_count)
        run_copy_view(data->backend, intake.kept,
                      &(struct copy_view_args){view_constant(number), intake.to});
    else if (!agree(problem, intake_run(problem, &intake, NULL, error), error))
        return false;
    halo_fill(data->partition, u);
    return true;
}

bool problem_load_initial(struct problem *problem, struct array u, struct error *error) {
    return load(problem, u, &problem->settings->equation.initial, NULL, error);
}

bool problem_load_array(struct problem *problem, struct array u, const poisson_array *array,
                        struct error *error) {
    const struct field field = {
        .kind = FIELD_ARRAY, .array = *array, .origin.key = "the last answer"};
    return load(problem, u, &field, NULL, error);
}

bool problem_load_rows(struct problem *problem, struct array u, const struct row_source *source,
                       struct error *error) {
    const struct field field = {.kind = FIELD_FILE, .origin.key = "the saved field"};
    return load(problem, u, &field, source, error);
}

static void show(const struct problem *problem, const struct solution *solution, poisson_box box,
                 struct view to) {
    run_show_field(problem->data->backend, box,
                   &(struct show_field_args){whole_field(problem, solution), to});
}

static bool show_on_host(const struct problem *problem, const struct solution *solution,
                         poisson_box box, struct view to, struct error *error) {
    const struct problem_data *data = problem->data;
    if (data->staged == data->staging) {
        show(problem, solution, box, to);
        return backend_wait(data->backend, error);
    }
    poisson_box chunk = {{0}, {0}};
    while (next_chunk(box, data->staging_capacity, &chunk)) {
        show(problem, solution, chunk, view_packed(data->staged, chunk));
        if (!backend_fetch(data->backend, data->staging, data->staged,
                           (size_t)box_points(chunk) * sizeof(double), error))
            return false;
        const struct view from = view_packed(data->staging, chunk);
        host_copy(data->threads, chunk, &from, &to);
    }
    return true;
}

bool problem_read_rows(struct problem *problem, const struct solution *solution, int64_t first_row,
                       int64_t rows, double *values, struct error *error) {
    const int width = problem->geometry.points[0], plane = problem->geometry.points[1];
    /* The end of a plane, then whole planes, then the start of one. */
    for (int64_t done = 0; done < rows;) {
        const int y = (int)((first_row + done) % plane), z = (int)((first_row + done) / plane);
        const int64_t left = rows - done;
        const int end = y + left < plane ? y + (int)left : plane;
        const int planes = y == 0 && left >= plane ? (int)(left / plane) : 1;
        const poisson_box box = box_moved((poisson_box){{0, y, z}, {width, end, z + planes}},
                                          problem->data->zero_at, -1);
        if (!show_on_host(problem, solution, box, view_packed(values + done * width, box), error))
            return false;
        done += (int64_t)(end - y) * planes;
    }
    return true;
}

bool problem_read_array(struct problem *problem, const struct solution *solution,
                        const poisson_array *array, struct error *error) {
    const poisson_box mine = problem->data->mine;
    struct view to;
    bool in_place;
    if (!view_of_array(problem, array, NO_SIDE, &to, &in_place, error))
        return false;
    if (!in_place)
        return show_on_host(problem, solution, mine, to, error);
    show(problem, solution, mine, to);
    return array->memory == POISSON_CUDA || backend_wait(problem->data->backend, error);
}
