#include "cpu/operation.h"

#include "operations/increment.h"
