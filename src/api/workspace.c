#include "api/workspace.h"

#include <string.h>

#include "api/borrowed.h"
#include "assemble/assemble.h"
#include "assemble/diagnostics.h"

bool split_grid(struct partition *partition, const struct model *model, const struct comm *comm,
                struct error *error) {
    const struct mesh *mesh = &model->mesh;
    if (partition_split_within(partition, comm, mesh->dimensions, mesh->unknowns, mesh->periodic,
                               &mesh->layers[2 * mesh->dimensions - 2], error))
        return true;
    origin_prefix(error, &model->size_origin);
    return false;
}

static bool check_memory(struct workspace *work, const struct foundation *foundation,
                         struct error *error) {
    struct backend *backend = foundation->backend;
    work->demand.needed = problem_bytes(&work->problem) + work->study.type->bytes(&work->study);
    if (foundation->settings->output.capacitance) /* The field is put aside meanwhile. */
        work->demand.needed += system_field_bytes(&work->problem.system);
    work->demand.available = backend->type->available(backend);
    if (work->demand.needed <= work->demand.available)
        return true;
    error_set(error, POISSON_ERROR_MACHINE,
              "out of memory on %s: this problem needs %.4g GB%s and %.4g GB are free; use a "
              "smaller grid%s or more machines under MPI",
              backend->device.name, 1e-9 * (double)work->demand.needed,
              foundation->comm->count > 1 ? " for each rank" : "",
              1e-9 * (double)work->demand.available,
              work->problem.system.precision == POISSON_FLOAT64 ? ", solver.precision = \"float32\""
                                                                : "");
    origin_prefix(error, &foundation->settings->origins[KEY_GRID_SIZE]);
    return false;
}

/* The key to blame when a strategy declines. */
static enum key declined_key(const struct settings *settings, const struct plan *plan) {
    if (plan->request.block[0])
        return KEY_KERNEL_BLOCK;
    return plan->request.depth && settings_given(settings, KEY_KERNEL_DEPTH) ? KEY_KERNEL_DEPTH
                                                                             : KEY_KERNEL_STRATEGY;
}

static bool choose_kernel(struct study *study, const struct foundation *foundation,
                          struct error *error) {
    const struct settings *settings = foundation->settings;
    const poisson_device *device = &foundation->backend->device;
    struct solver *solver = &study->solver;
    if (!registry_find(foundation->registry, settings->kernel.strategy, device->backend,
                       &solver->options.strategy, error)) {
        origin_prefix(error, &settings->origins[KEY_KERNEL_STRATEGY]);
        return false;
    }
    poisson_request request = partition_request(solver->system->partition, device);
    request.precision = solver->system->precision;
    request.depth = solver->options.depth;
    memcpy(request.block, solver->options.block, sizeof request.block);
    if (!study->type->plan(study, &request, error))
        return false;
    if (plan_choose(&solver->plan, solver->options.strategy, &request, foundation->notes, error))
        return true;
    origin_prefix(error, &settings->origins[declined_key(settings, &solver->plan)]);
    return false;
}

/* All that is decided before anything is allocated. */
static bool plan(struct workspace *work, const struct foundation *foundation, struct error *error) {
    const struct job *job = foundation->job;
    const double longest_step = job->type->chooses_steps ? job->options.end : job->options.step;
    work->study =
        (struct study){.type = job->type,
                       .options = &job->options,
                       .problem = &work->problem,
                       .solver = {.system = &work->problem.system, .options = job->options.solver}};
    return problem_plan(&work->problem, &job->model, &work->partition, job->options.precision,
                        study_mass_rate(job->type, longest_step), foundation->backend->threads,
                        error) &&
           split_grid(&work->partition, &job->model, foundation->comm, error) &&
           choose_kernel(&work->study, foundation, error);
}

static double end_time(const struct study *study) {
    const struct study_options *options = study->options;
    return options->end > 0 ? options->end : (double)options->steps * study->step;
}

static bool differ_in(const struct workspace *work, poisson_backend memory) {
    return operator_fingerprint(&work->problem, memory, 0, 1) != work->fingerprints[memory];
}

bool workspace_arrays_differ(const struct workspace *work) {
    return comm_any(work->partition.comm, differ_in(work, POISSON_CUDA) ||
                                              (!work->late.wanted && differ_in(work, POISSON_CPU)));
}

bool workspace_build(struct workspace *work, const struct foundation *foundation,
                     struct error *error) {
    const struct comm *comm = foundation->comm;
    struct study *study = &work->study;
    *work = (struct workspace){.wanted = foundation->job->options.method,
                               .resumed_step = foundation->job->options.resumed_step};
    work->ready = comm_agree(comm, plan(work, foundation, error), error) &&
                  partition_open(&work->partition, foundation->backend,
                                 study->solver.plan.offer.depth, error) &&
                  comm_agree(comm, check_memory(work, foundation, error), error) &&
                  problem_build(&work->problem, error) && study->type->open(study, error) &&
                  problem_check_exact(&work->problem, end_time(study), error);
    if (work->ready) {
        work->demand.needed += problem_void_bytes(&work->problem);
        for (int memory = POISSON_CPU; memory <= POISSON_CUDA; memory++)
            work->fingerprints[memory] = operator_fingerprint(&work->problem, memory, 0, 1);
        return true;
    }
    const struct demand demand = work->demand;
    workspace_release(work);
    work->demand = demand;
    return false;
}

void workspace_release(struct workspace *work) {
    adjoint_close(&work->adjoint);
    batch_close(&work->batch);
    study_close(&work->study);
    problem_close(&work->problem);
    partition_close(&work->partition);
    *work = (struct workspace){0};
}

/* The fastest method stays when only the tolerance moves, so that a repeated solve sets nothing up.
 */
bool workspace_lacks_choices(const struct workspace *work, const struct job *job) {
    const struct method *present = work->study.solver.method, *wanted = job->options.method;
    const bool chooses_step =
        job->model.transient && job->type->theta == 0 && job->options.step == 0;
    return (present && wanted != present && wanted != work->wanted) ||
           job->type != work->study.type ||
           (chooses_step && job->options.resumed_step != work->resumed_step);
}

bool workspace_is_outgrown(const struct workspace *work) {
    const struct study *study = &work->study;
    const bool has_doubled = work->runs > 1 && !(work->runs & (work->runs - 1));
    if (work->wanted || !study->solver.method || study->options->method || !has_doubled)
        return false;
    const struct workload workload = {&work->partition.backend->device, study->options->tolerance,
                                      study->solves * (double)work->runs};
    return method_is_outgrown(&study->solver, &workload);
}

void workspace_advise(const struct workspace *work, char *text, size_t size) {
    const struct study *study = &work->study;
    const struct workload workload = {&work->partition.backend->device, study->options->tolerance,
                                      fmax(1, (double)study_step_count(study))};
    /* A change has the units of u, so the grid alone does not tell when it meets the tolerance. */
    method_advise(&study->solver, &workload, !norm_is_change(study->options->norm), text, size);
}
