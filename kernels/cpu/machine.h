/* What the operating system says about this machine. */
#ifndef KERNELS_CPU_MACHINE_H
#define KERNELS_CPU_MACHINE_H

#include "poisson_strategy.h"

/* `threads` 0 means OpenMP's default. */
poisson_device machine_describe(int threads);

/* The bytes in a core's first-level data cache. */
size_t machine_first_cache(void);

/* The bytes that this process can still fill without swapping or being killed. */
size_t machine_available(void);

#endif
