#include "cuda/streaming.cuh"

#include "operations/uniform_norms.h"
