#include "cuda/operation.cuh"

#include "operations/lowering.h"
