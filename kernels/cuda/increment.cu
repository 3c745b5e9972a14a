#include "cuda/operation.cuh"

#include "operations/increment.h"
