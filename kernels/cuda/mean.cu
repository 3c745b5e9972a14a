#include "cuda/operation.cuh"

#include "operations/mean.h"
