/* Chooses how to run a pass: a kernel, its block, and how the box is cut up for it. */
#ifndef KERNELS_CUDA_FUSED_PLANNER_CUH
#define KERNELS_CUDA_FUSED_PLANNER_CUH

#include "cuda/fused/costs.cuh"

/* The quickest schedule of at most `most_blocks` blocks, by a model of the device. */
Schedule quickest(const Planner &planner, const Work &work, int64_t most_blocks);
/* Likewise for given tiles that lose `reach` points at their edges. */
Schedule quickest_tiles(const Planner &planner, const Work &work, const TileShape &shape, int reach,
                        int alignment_y, int64_t most_blocks);

#endif
