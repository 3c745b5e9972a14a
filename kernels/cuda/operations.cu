/* The kernels of one header under operations/. Make compiles this file once for each. */
#include "cuda/streaming.cuh"

#include OPERATIONS
