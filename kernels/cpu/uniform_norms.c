#include "cpu/streaming.h"

#include "operations/uniform_norms.h"
