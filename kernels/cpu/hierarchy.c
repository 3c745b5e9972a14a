#include "cpu/operation.h"

#include "operations/coarsening.h"
#include "operations/hierarchy.h"
