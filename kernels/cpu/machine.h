/* What the operating system says about this machine. */
#ifndef KERNELS_CPU_MACHINE_H
#define KERNELS_CPU_MACHINE_H

#include "poisson_strategy.h"

/* `threads` 0 means machine_threads() for a process on its own. */
poisson_device machine_describe(int threads);

/* The bytes in a core's first-level data cache. */
size_t machine_first_cache(void);

/* The threads for each of `ranks` processes that share `cores`, or 0 for all that OpenMP would use.
 * A quota of processor time lowers it, and OMP_NUM_THREADS overrides it. */
int machine_threads(int cores, int ranks);

/* The bytes that each of `ranks` processes can still fill without swapping or being killed. */
size_t machine_available(int ranks);

/* The bytes and the cores that this process's control groups leave it, or SIZE_MAX. `root` stands
 * before /proc and /sys, and is "" except in tests. */
size_t machine_cgroup_memory(const char *root);
size_t machine_cgroup_cores(const char *root);

#endif
