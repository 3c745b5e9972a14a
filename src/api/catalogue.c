/* The strategies and devices that a simulation can use. */
#include "api/simulation.h"

poisson_code poisson_register_strategy(poisson_simulation *simulation,
                                       const poisson_strategy *strategy) {
    return call_code(simulation,
                     call_needs(simulation, strategy, "strategy") &&
                         registry_add(&simulation->registry, strategy, &simulation->error));
}

poisson_code poisson_load_plugin(poisson_simulation *simulation, const char *path) {
    return call_code(simulation,
                     call_needs(simulation, path, "path") &&
                         registry_load(&simulation->registry, path, &simulation->error));
}

const poisson_strategy_info *poisson_get_strategy(poisson_simulation *simulation, int index) {
    const poisson_strategy *strategy =
        simulation && index >= 0 ? registry_at(&simulation->registry, index) : NULL;
    if (!strategy)
        return NULL;
    struct answers *answers = &simulation->answers;
    const bool can_run =
        strategy->backend == POISSON_CPU || cuda_device_count(&answers->unavailable) > 0;
    answers->strategy =
        (poisson_strategy_info){.name = strategy->name,
                                .summary = strategy->summary ? strategy->summary : "",
                                .backend = strategy->backend,
                                .uses_block = (strategy->options & POISSON_USES_BLOCK) != 0,
                                .uses_depth = (strategy->options & POISSON_USES_DEPTH) != 0,
                                .unavailable = can_run ? NULL : answers->unavailable.message};
    return &answers->strategy;
}

int poisson_count_devices(poisson_simulation *simulation) {
    return simulation ? cuda_device_count(&simulation->error) : 0;
}
