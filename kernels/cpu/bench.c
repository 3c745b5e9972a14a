#include "cpu/operation.h"

#include "operations/bench.h"
