/* Finds and launches towers, the 3D kernels of compute capability 9.0. */
#ifndef KERNELS_CUDA_FUSED_TOWERS_CUH
#define KERNELS_CUDA_FUSED_TOWERS_CUH

#include "cuda/fused/shape.cuh"

/* A general kernel also takes rows that differ, or in the variable form a shift. */
TowerKernel find_tower_kernel(KernelKind kind, bool general);
const char *launch_towers(const TowerKernel &kernel, const poisson_pass &pass, const Tiling &tiling,
                          const AxisTiling &layers, int processors);

#endif
