/* The stages for processors with AVX-512. */
#include "cpu/team.h"

#if CPU_IS_X86
#include <immintrin.h>

#define SHIFT_LANES(low, high, first)                                                              \
    _mm512_alignr_epi32((__m512i)(high), (__m512i)(low), (first) * sizeof(REAL) / sizeof(int32_t))
#define INSTRUCTIONS FOR_AVX512
#define LOOPS stage_loops_avx512
#include "cpu/wavefront/loops.h"
#endif
