/* Replaces the back end and the workspace, and takes the field along if it is wanted. */
#include <stdlib.h>
#include <string.h>

#include "simulation/processor.h"
#include "simulation/simulation.h"

/* The field while it has no workspace. */
struct cargo {
    poisson_array array;     /* Its data are NULL if there is none. */
    struct backend *backend; /* Whose memory it is in; NULL for the host's. */
};

bool can_carry(const poisson_simulation *simulation) {
    if (simulation->stage == STAGE_EMPTY)
        return false;
    const struct geometry *old = &simulation->work.problem.geometry;
    const struct geometry new = geometry_make(simulation->settings);
    const int cut = new.dimensions - 1;
    const bool same_slabs =
        simulation->comm.count == 1 || (old->unknowns[cut] == new.unknowns[cut] &&
                                        old->first_unknown[cut] == new.first_unknown[cut]);
    return old->dimensions ==
           new.dimensions &&same_slabs &&memcmp(old->points, new.points, sizeof new.points) == 0;
}

static bool pack(poisson_simulation *simulation, struct cargo *cargo) {
    struct problem *problem = &simulation->work.problem;
    struct error *error = &simulation->error;
    poisson_array *array = &cargo->array;
    for (int axis = 0; axis < 3; axis++)
        array->size[axis] = problem->part.hi[axis] - problem->part.lo[axis];
    array->precision = problem->precision;
    array->memory = cargo->backend ? cargo->backend->device.backend : POISSON_CPU;
    const size_t bytes = (size_t)box_points(problem->part) * precision_bytes(problem->precision);
    array->data =
        cargo->backend ? backend_allocate(cargo->backend, bytes, error) : allocate(bytes, 1, error);
    const struct solution unshifted = {workspace_field(&simulation->work), 0};
    return array->data && problem_read_array(problem, &unshifted, array, error) &&
           backend_wait(simulation->backend, error);
}

static void discard(const struct cargo *cargo) {
    if (!cargo->backend)
        free(cargo->array.data);
    else if (cargo->array.data)
        cargo->backend->type->release(cargo->backend, cargo->array.data);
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

static bool rebuild(poisson_simulation *simulation, const struct processor *processor,
                    const struct cargo *cargo) {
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
    return !cargo->array.data ||
           (problem_load_array(&work->problem, workspace_field(work), &cargo->array, error) &&
            partition_wait(&work->partition, error));
}

bool set_up(poisson_simulation *simulation, bool carry) {
    struct processor processor;
    if (!choose(simulation, &processor))
        return false;
    const bool stays = processor_is_open(&processor, simulation->backend);
    struct cargo cargo = {.backend = stays ? simulation->backend : NULL};
    const bool ok =
        comm_agree(&simulation->comm, !carry || pack(simulation, &cargo), &simulation->error) &&
        rebuild(simulation, &processor, &cargo);
    discard(&cargo);
    return ok;
}
