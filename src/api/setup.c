/* Replaces the back end and the workspace, and takes the field along if it is wanted. */
#include <stdlib.h>
#include <string.h>

#include "api/processor.h"
#include "api/simulation.h"

bool can_carry(const poisson_simulation *simulation) {
    const struct cargo *cargo = &simulation->cargo;
    if (simulation->stage == STAGE_EMPTY && !cargo->field.data)
        return false;
    const struct geometry *old =
        cargo->field.data ? &cargo->geometry : &simulation->work.problem.geometry;
    const struct geometry next = geometry_make(simulation->settings);
    const int cut = next.dimensions - 1;
    const bool same_slabs =
        simulation->comm.count == 1 || (old->unknowns[cut] == next.unknowns[cut] &&
                                        old->first_unknown[cut] == next.first_unknown[cut]);
    return old->dimensions == next.dimensions && same_slabs &&
           memcmp(old->points, next.points, sizeof next.points) == 0;
}

static size_t field_bytes(const poisson_array *field) {
    return (size_t)(field->size[0] * field->size[1] * field->size[2]) *
           precision_bytes(field->precision);
}

/* Into the memory of `backend`, or the host's if that is NULL. */
static bool pack(poisson_simulation *simulation, struct backend *backend) {
    struct problem *problem = &simulation->work.problem;
    struct error *error = &simulation->error;
    poisson_array *field = &simulation->cargo.field;
    const struct position position = present_position(simulation);
    simulation->cargo =
        (struct cargo){.field.precision = problem->precision,
                       .field.memory = backend ? backend->device.backend : POISSON_CPU,
                       .backend = backend,
                       .geometry = problem->geometry,
                       .transient = simulation->work.transient,
                       .running = simulation->stage == STAGE_STARTED,
                       .position = position};
    for (int axis = 0; axis < 3; axis++)
        field->size[axis] = problem->part.hi[axis] - problem->part.lo[axis];
    field->data = backend ? backend_allocate(backend, field_bytes(field), error)
                          : allocate(field_bytes(field), 1, error);
    const struct solution unshifted = {workspace_field(&simulation->work), 0};
    const bool ok = field->data && problem_read_array(problem, &unshifted, field, error) &&
                    backend_wait(simulation->backend, error);
    if (comm_agree(&simulation->comm, ok, error))
        return true;
    drop_cargo(simulation);
    return false;
}

void drop_cargo(poisson_simulation *simulation) {
    struct cargo *cargo = &simulation->cargo;
    if (!cargo->backend)
        free(cargo->field.data);
    else if (cargo->field.data)
        cargo->backend->type->release(cargo->backend, cargo->field.data);
    *cargo = (struct cargo){0};
}

/* The mended settings may name another back end. */
void shelve_cargo(poisson_simulation *simulation) {
    struct cargo *cargo = &simulation->cargo;
    if (!cargo->field.data)
        return;
    struct error lesser; /* Than the failure that brought us here. */
    bool kept = true;
    if (cargo->backend) {
        const size_t bytes = field_bytes(&cargo->field);
        void *copy = allocate(bytes, 1, &lesser);
        kept = copy && backend_fetch(cargo->backend, copy, cargo->field.data, bytes, &lesser);
        cargo->backend->type->release(cargo->backend, cargo->field.data);
        cargo->backend = NULL;
        cargo->field.data = copy;
        cargo->field.memory = POISSON_CPU;
    }
    if (!comm_agree(&simulation->comm, kept, &lesser))
        drop_cargo(simulation);
}

static bool choose(poisson_simulation *simulation, struct processor *processor) {
    struct backend *backend = simulation->backend;
    if (backend)
        backend->type->leave(backend, simulation->stream);
    const bool ok = processor_choose(processor, simulation->settings, &simulation->registry,
                                     &simulation->comm, &simulation->notes, &simulation->error);
    if (backend)
        backend->type->enter(backend, simulation->stream);
    return ok;
}

static bool use_processor(poisson_simulation *simulation, const struct processor *processor) {
    struct backend *backend = simulation->backend;
    if (processor_is_open(processor, backend))
        return true;
    if (backend) {
        backend->type->leave(backend, simulation->stream);
        backend->type->close(backend);
    }
    backend = processor_open(processor, simulation->settings, &simulation->error);
    simulation->backend = backend;
    if (backend)
        backend->type->enter(backend, simulation->stream);
    return backend != NULL;
}

static bool rebuild(poisson_simulation *simulation, const struct processor *processor) {
    const poisson_array *field = &simulation->cargo.field;
    struct workspace *work = &simulation->work;
    struct error *error = &simulation->error;
    simulation->stage = STAGE_EMPTY;
    workspace_release(work);
    if (!comm_agree(&simulation->comm, use_processor(simulation, processor), error))
        return false;
    const struct foundation foundation = {simulation->settings, &simulation->comm,
                                          simulation->backend, &simulation->registry,
                                          &simulation->notes};
    if (!workspace_build(work, &foundation, error))
        return false;
    return !field->data ||
           (problem_load_array(&work->problem, workspace_field(work), field, error) &&
            partition_wait(&work->partition, error));
}

bool set_up(poisson_simulation *simulation, bool carry) {
    struct processor processor;
    if (!choose(simulation, &processor))
        return false;
    const bool stays = processor_is_open(&processor, simulation->backend);
    const bool packed = !carry || simulation->cargo.field.data;
    return (packed || pack(simulation, stays ? simulation->backend : NULL)) &&
           rebuild(simulation, &processor);
}
