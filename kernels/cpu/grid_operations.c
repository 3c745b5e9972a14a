#include "cpu/operation.h"

#include "operations/halo.h"
#include "operations/norms.h"
