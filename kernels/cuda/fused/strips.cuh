/* Plans the pipeline: cuts the strips so that all multiprocessors end together. The model
 * underrates deep pipelines on grids 100 to 140 rows high. */
#ifndef KERNELS_CUDA_FUSED_STRIPS_CUH
#define KERNELS_CUDA_FUSED_STRIPS_CUH

#include "cuda/fused/costs.cuh"

/* The quickest pipeline of at most `most_blocks` blocks; of no kind if none serves. */
Schedule quickest_pipeline(const Planner &planner, const Work &work, int64_t most_blocks);

#endif
