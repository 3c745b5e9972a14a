/* The stages for processors with AVX-512. */
#include "cpu/team.h"

#if CPU_IS_X86
#define INSTRUCTIONS FOR_AVX512
#define LOOPS stage_loops_avx512
#include "cpu/wavefront/loops.h"
#endif
