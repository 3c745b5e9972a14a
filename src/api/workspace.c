#include "api/workspace.h"

bool split_grid(struct partition *partition, const struct settings *settings,
                const struct comm *comm, struct error *error) {
    const struct geometry geometry = geometry_make(settings);
    if (partition_split(partition, comm, geometry.dimensions, geometry.unknowns, geometry.periodic,
                        error))
        return true;
    origin_prefix(error, &settings->origins[KEY_GRID_SIZE]);
    return false;
}

/* Ranks on one machine share its memory, and its GPUs as far as there are too few. */
static int sharers(const struct foundation *foundation) {
    const int ranks = foundation->comm->node_count;
    if (foundation->backend->device.backend == POISSON_CPU ||
        settings_given(foundation->settings, KEY_KERNEL_DEVICE))
        return ranks;
    struct error none;
    const int devices = cuda_device_count(&none);
    return devices > 0 ? (int)divide_up(ranks, devices) : ranks;
}

static bool check_memory(struct workspace *work, const struct foundation *foundation,
                         struct error *error) {
    struct backend *backend = foundation->backend;
    work->demand.needed = problem_bytes(&work->problem, &work->partition.layout) +
                          solver_bytes(&work->solver) +
                          (work->transient ? stepper_bytes(&work->solver) : 0);
    work->demand.available = backend->type->available(backend) / (size_t)sharers(foundation);
    if (work->demand.needed <= work->demand.available)
        return true;
    error_set(error, POISSON_ERROR_MACHINE,
              "out of memory on %s: this problem needs %.4g GB%s and %.4g GB are free; use a "
              "smaller grid%s or more machines under MPI",
              backend->device.name, 1e-9 * (double)work->demand.needed,
              foundation->comm->count > 1 ? " for each rank" : "",
              1e-9 * (double)work->demand.available,
              work->problem.precision == POISSON_FLOAT64 ? ", solver.precision = \"float32\"" : "");
    origin_prefix(error, &foundation->settings->origins[KEY_GRID_SIZE]);
    return false;
}

static bool choose(struct workspace *work, const struct foundation *foundation,
                   struct error *error) {
    return problem_plan(&work->problem, foundation->settings, error) &&
           split_grid(&work->partition, foundation->settings, foundation->comm, error) &&
           solver_choose(&work->solver, &work->problem, &work->partition,
                         &foundation->backend->device, foundation->registry, foundation->notes,
                         error);
}

static bool build(struct workspace *work, const struct foundation *foundation,
                  struct error *error) {
    const struct comm *comm = foundation->comm;
    return comm_agree(comm, choose(work, foundation, error), error) &&
           partition_open(&work->partition, foundation->backend, work->solver.plan.offer.depth,
                          error) &&
           comm_agree(comm, check_memory(work, foundation, error), error) &&
           problem_build(&work->problem, &work->partition, error) &&
           solver_open(&work->solver, error) &&
           (!work->transient || stepper_open(&work->stepper, &work->solver, error));
}

bool workspace_build(struct workspace *work, const struct foundation *foundation,
                     struct error *error) {
    *work = (struct workspace){.transient = foundation->settings->time.transient};
    work->ready = build(work, foundation, error);
    if (work->ready)
        return true;
    const struct demand demand = work->demand;
    workspace_release(work);
    work->demand = demand;
    return false;
}

void workspace_release(struct workspace *work) {
    stepper_close(&work->stepper);
    solver_close(&work->solver);
    problem_release(&work->problem);
    partition_close(&work->partition);
    *work = (struct workspace){0};
}

bool workspace_is_implicit(const struct workspace *work) {
    return work->transient && work->solver.kind != SOLVER_SWEEPS;
}

struct array workspace_field(const struct workspace *work) {
    return workspace_is_implicit(work) ? work->stepper.field : work->solver.level.current;
}

struct array workspace_source(const struct workspace *work) {
    return workspace_is_implicit(work) ? work->stepper.source : work->solver.level.source;
}
