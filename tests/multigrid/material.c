#include "support/support.h"

#include "multigrid/material.h"

#include <stdlib.h>

#include "mesh/halo.h"
#include "solve/preconditioners.h"

int material_points(const struct material *material) {
    return material->size[0] * material->size[1] * material->size[2];
}

int material_neighbour(const struct material *material, int point, int face) {
    const int axis = face / 2, *size = material->size;
    const int stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const int index = point / stride % size[axis], next = index + (face % 2 ? 1 : -1);
    if (!material->periodic[axis] && (next < 0 || next == size[axis]))
        return -1;
    return point + ((next + size[axis]) % size[axis] - index) * stride;
}

double material_face(const struct material *material, int point, int face) {
    const int other = material_neighbour(material, point, face);
    const double here = material->conductivity[point];
    const double there = other < 0 ? -1 : material->conductivity[other];
    if (here == 0 || there == 0 || (here < 0 && there < 0))
        return 0;
    const double series = 2 / (fmax(1 / here, 0) + fmax(1 / there, 0));
    const double grain = ldexp(1, ilogb(series) - 7);
    return material->coupling[face / 2] * (other < 0 ? material->sides[face / 2][face % 2] : 1) *
           grain * round(series / grain);
}

static void check(bool ok, const struct error *error) {
    if (!ok)
        fail_msg("%s", error->message);
}

/* The offset in the slab's arrays of a point of the whole grid, or -1 if another rank has it. */
static int64_t offset_of(const struct partition *partition, int point) {
    const int *size = partition->unknowns, axis = partition->axis;
    int index[3] = {point % size[0], point / size[0] % size[1], point / size[0] / size[1]};
    index[axis] -= partition->owned.lo[axis];
    if (index[axis] < 0 || index[axis] >= partition->layout.size[axis])
        return -1;
    return poisson_offset(&partition->layout, index[0], index[1], index[2]);
}

static void *host_array(const struct partition *partition, size_t element_bytes) {
    char *start = calloc(layout_length(&partition->layout), element_bytes);
    assert_non_null(start);
    return start + layout_lead(&partition->layout) * element_bytes;
}

/* Copies an array from the host to the back end, fills its halo there, and frees the host's. */
static void *upload(struct material_solver *solver, void *host, size_t element_bytes) {
    const struct partition *partition = &solver->partition;
    const size_t lead = layout_lead(&partition->layout) * element_bytes;
    char *origin = pool_elements(&solver->pool, &partition->layout, element_bytes);
    assert_non_null(origin);
    partition->backend->type->copy(partition->backend, origin - lead, (char *)host - lead,
                                   layout_length(&partition->layout) * element_bytes);
    halo_fill_elements(partition, origin, element_bytes, partition->depth);
    partition->backend->type->finish(partition->backend);
    free((char *)host - lead);
    return origin;
}

static struct array upload_faces(struct material_solver *solver, const struct material *material,
                                 int axis, poisson_precision precision) {
    const struct partition *partition = &solver->partition;
    const struct array faces = {host_array(partition, precision_bytes(precision)), precision};
    for (int point = 0; point < material_points(material); point++) {
        const int64_t at = offset_of(partition, point);
        for (int upper = 0; upper < 2 && at >= 0; upper++)
            array_set(faces, at + upper * partition->layout.stride[axis],
                      material_face(material, point, 2 * axis + upper));
    }
    return (struct array){upload(solver, faces.origin, precision_bytes(precision)), precision};
}

/* Takes `constant` if there are no values. */
static struct array upload_values(struct material_solver *solver, const struct material *material,
                                  const double *values, double constant,
                                  poisson_precision precision) {
    const struct array array = {host_array(&solver->partition, precision_bytes(precision)),
                                precision};
    for (int point = 0; point < material_points(material); point++)
        if (offset_of(&solver->partition, point) >= 0 && material->conductivity[point] > 0)
            array_set(array, offset_of(&solver->partition, point),
                      values ? values[point] : constant);
    return (struct array){upload(solver, array.origin, precision_bytes(precision)), precision};
}

static void make_matrix(struct material_solver *solver, const struct material *material,
                        poisson_precision precision) {
    struct matrix *matrix = &solver->matrix;
    matrix->layout = solver->partition.layout;
    for (int axis = 0; axis < 3; axis++)
        matrix->axis[axis] = (struct matrix_axis){material->coupling[axis], 0, 0, 1, 1};
    for (int axis = 0; axis < material->dimensions; axis++)
        matrix->face[axis] = upload_faces(solver, material, axis, precision);
    if (material->shift > 0)
        matrix->shift = upload_values(solver, material, NULL, material->shift, precision);
    uint16_t *region = host_array(&solver->partition, sizeof *region);
    bool any = false;
    for (int point = 0; point < material_points(material); point++) {
        any |= material->conductivity[point] <= 0;
        if (offset_of(&solver->partition, point) >= 0)
            region[offset_of(&solver->partition, point)] = material->conductivity[point] <= 0;
    }
    region = upload(solver, region, sizeof *region);
    matrix->region = any ? region : NULL;
}

void material_solver_open(struct material_solver *solver, const struct material *material,
                          const double *source, poisson_precision precision,
                          struct backend *backend, const struct comm *comm) {
    struct error error;
    struct partition *partition = &solver->partition;
    *solver = (struct material_solver){.pool.backend = backend};
    check(partition_split(partition, comm, material->dimensions, material->size, material->periodic,
                          &error) &&
              partition_open(partition, backend, 4, &error),
          &error);
    make_matrix(solver, material, precision);
    const struct array b = upload_values(solver, material, source, 0, precision);
    solver->preconditioner =
        preconditioner_create(partition, &solver->matrix, &(struct smoother){0}, &error);
    check(solver->preconditioner &&
              norms_open(&solver->norms, partition, &solver->matrix, &error) &&
              array_allocate(&solver->solution, backend, &partition->layout, precision, &error) &&
              cg_open(&solver->cg, solver->preconditioner, &solver->norms, precision, &error) &&
              cg_start(&solver->cg, &solver->solution, b, 1, &error),
          &error);
}

void material_solver_close(struct material_solver *solver) {
    cg_close(&solver->cg);
    preconditioner_destroy(solver->preconditioner);
    norms_close(&solver->norms);
    array_release(&solver->solution, solver->partition.backend, &solver->partition.layout);
    pool_release(&solver->pool);
    partition_close(&solver->partition);
}

void material_solver_iterate(struct material_solver *solver) {
    struct error error;
    check(cg_iterate(&solver->cg, &error), &error);
}

static void download(const struct partition *partition, struct array array, double factor,
                     double *values) {
    struct error error;
    const poisson_layout *layout = &partition->layout;
    const size_t bytes = precision_bytes(array.precision), lead = layout_lead(layout) * bytes;
    const struct array host = {host_array(partition, bytes), array.precision};
    check(backend_fetch(partition->backend, (char *)host.origin - lead, (char *)array.origin - lead,
                        layout_length(layout) * bytes, &error),
          &error);
    const int slices = layout->size[partition->axis], first = partition->owned.lo[partition->axis];
    const int slice_points = (int)box_points(partition->owned) / slices;
    double *value = values + (size_t)first * slice_points;
    for (int z = 0; z < layout->size[2]; z++)
        for (int y = 0; y < layout->size[1]; y++)
            for (int x = 0; x < layout->size[0]; x++)
                *value++ = factor * array_get(host, poisson_offset(layout, x, y, z));
    free((char *)host.origin - lead);
    comm_share(partition->comm, values, slice_points * sizeof *values, first, slices);
}

void material_solver_field(struct material_solver *solver, double *field) {
    download(&solver->partition, solver->solution, 1, field);
}

void material_solver_estimate(struct material_solver *solver, double *estimate) {
    struct error error;
    struct error_estimate found = {0};
    check(cg_estimate(&solver->cg, &found, &error), &error);
    download(&solver->partition, found.z, found.factor, estimate);
}
