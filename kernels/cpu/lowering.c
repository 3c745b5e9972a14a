#include "cpu/operation.h"

#include "operations/lowering.h"
