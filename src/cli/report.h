/* The plain report of a run. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stdbool.h>

#include "poisson.h"

/* Every rank calls it, since the diagnostics are sums over all of them. */
poisson_code print_report(poisson_simulation *simulation, bool outputs_written);

#endif
