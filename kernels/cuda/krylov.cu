#include "cuda/streaming.cuh"

#include "operations/krylov.h"
