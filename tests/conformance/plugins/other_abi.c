/* A plugin from a release whose tables this library could not read. */
#include <poisson_strategy.h>

const poisson_plugin poisson_plugin_entry = {POISSON_STRATEGY_ABI + 1, NULL};
