#include "cpu/operation.h"

#include "operations/mean.h"
