#include "cuda/operation.cuh"

#include "operations/halo.h"
#include "operations/norms.h"
