#include "cuda/operation.cuh"

#include "operations/diagnostics.h"
