#include "poisson_verify.h"

#include "api/access.h"
#include "verify/answers.h"
#include "verify/conformance.h"

static void keep_first(void *context, const char *text) {
    struct error *first = context;
    if (first->code == POISSON_OK)
        error_set(first, POISSON_ERROR_MACHINE, "%s", text);
}

static struct backend *open_backend(poisson_backend backend, struct error *why) {
    if (backend == POISSON_CPU)
        return cpu_backend_open(0, why);
    return cuda_device_count(why) > 0 ? cuda_backend_open(cuda_current_device(), why) : NULL;
}

static poisson_tally check_passes(struct backend *backend, const poisson_strategy *strategy,
                                  const struct notes *failures) {
    struct conformance check = {backend, strategy, .failures = *failures};
    struct error error;
    if (!conformance_run(&check, EFFORT_USUAL, &error)) {
        check.failed++;
        note(failures, "%s", error.message);
    } else if (check.passed + check.failed == 0) {
        check.failed++;
        note(failures, "it declines every case");
    }
    return (poisson_tally){check.passed, check.failed, check.declined};
}

/* Returns whether the strategy could run. `fault` takes its first failure, or why it could not. */
static bool verify_strategy(const poisson_strategy *strategy, bool added,
                            poisson_verdict_callback callback, void *context, struct error *fault) {
    poisson_verdict verdict = {.strategy = strategy->name, .backend = strategy->backend};
    struct backend *backend = open_backend(strategy->backend, fault);
    if (backend) {
        *fault = (struct error){0};
        const struct notes failures = {keep_first, fault};
        verdict.device = backend->device.name;
        verdict.passes = check_passes(backend, strategy, &failures);
        verdict.answers = check_known_answers(strategy, added, &failures);
        verdict.failure = fault->code == POISSON_OK ? NULL : fault->message;
    } else {
        verdict.unavailable = fault->message;
    }
    if (callback)
        callback(context, &verdict);
    if (backend)
        backend->type->close(backend);
    return !verdict.unavailable;
}

poisson_code poisson_verify(poisson_simulation *simulation, poisson_verdict_callback callback,
                            void *context) {
    if (!simulation)
        return POISSON_ERROR_MACHINE;
    const struct registry *registry = simulation_registry(simulation);
    const bool added = registry->added != NULL;
    struct error first = {0}, fault = {0};
    bool any_ran = false;
    const poisson_strategy *strategy;
    for (int index = 0; (strategy = registry_at(registry, index)); index++) {
        if (added && registry_at(NULL, index))
            continue;
        const bool ran = verify_strategy(strategy, added, callback, context, &fault);
        any_ran |= ran;
        if (ran && fault.code != POISSON_OK && first.code == POISSON_OK)
            error_set(&first, POISSON_ERROR_MACHINE, "the strategy %s is wrong on %s: %s",
                      strategy->name, strategy->backend == POISSON_CUDA ? "cuda" : "cpu",
                      fault.message);
    }
    if (!any_ran)
        error_set(&first, POISSON_ERROR_MACHINE, "nothing could be checked here: %s",
                  fault.message);
    return first.code == POISSON_OK ? POISSON_OK : simulation_fail(simulation, &first);
}
