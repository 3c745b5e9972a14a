#include "cpu/operation.h"

#include "operations/diagnostics.h"
