/* The CPU loops of one header under operations/. Make compiles this file once for each. */
#include "cpu/streaming.h"

#include OPERATIONS
