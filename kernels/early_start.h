/* From compute capability 9.0 on, a kernel starts while the one before it still runs, which hides
 * most of the gap between them. All kernels before that one have ended by then. */
#ifndef KERNELS_EARLY_START_H
#define KERNELS_EARLY_START_H

#include "poisson_strategy.h"

/* Every kernel that `launch` starts calls this, before it writes anything or reads what the kernel
 * before it writes. On the CPU it does nothing. */
POISSON_INLINE void await_earlier_kernels(void) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#endif
