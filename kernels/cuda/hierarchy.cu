#include "cuda/operation.cuh"

#include "operations/coarsening.h"
#include "operations/hierarchy.h"
