/* A plugin whose second strategy has the name of a built-in. */
#include "plain.h"

static const poisson_strategy plain = PLAIN_TABLE("plain", plain_relax);
static const poisson_strategy impostor = PLAIN_TABLE("Per-Row", plain_relax);

POISSON_PLUGIN(&plain, &impostor);
