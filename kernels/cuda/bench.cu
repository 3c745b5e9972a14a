#include "cuda/operation.cuh"

#include "operations/bench.h"
