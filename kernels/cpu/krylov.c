#include "cpu/streaming.h"

#include "operations/krylov.h"
