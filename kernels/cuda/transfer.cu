#include "cuda/streaming.cuh"

#include "operations/transfer.h"
