#include "cuda/operation.cuh"

#include "operations/sampling.h"
