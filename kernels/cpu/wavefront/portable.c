/* The stages for any processor, in the instructions that the compiler takes for granted. */
#define INSTRUCTIONS
#define LOOPS stage_loops_portable
#include "cpu/wavefront/loops.h"
