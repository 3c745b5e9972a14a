/* The stages for processors with AVX2. */
#include "cpu/team.h"

#if CPU_IS_X86
#define INSTRUCTIONS FOR_AVX2
#define LOOPS stage_loops_avx2
#include "cpu/wavefront/loops.h"
#endif
