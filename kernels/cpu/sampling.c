#include "cpu/operation.h"

#include "operations/sampling.h"
