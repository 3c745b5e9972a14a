/* The CPU's threads and instruction sets. */
#ifndef KERNELS_CPU_TEAM_H
#define KERNELS_CPU_TEAM_H

#include "array.h"

/* A CPU's `poisson_device.capability`: the bits in the widest vectors that it can multiply-add. */
enum { CPU_PORTABLE = 0, CPU_AVX2 = 256, CPU_AVX512 = 512 };

/* x86 has fused multiply-adds only as an extension, and libm's are many times slower. So each loop
 * is also compiled with these attributes, and chosen at run time. Only the loops that are bound by
 * arithmetic have an AVX-512 form, which WIDEST_FORM picks. */
#if defined(__x86_64__) || defined(__i386__)
#define CPU_IS_X86 1
#define FOR_AVX2 __attribute__((target("avx2,fma,bmi,bmi2")))
#define FOR_AVX512 __attribute__((target("avx512f,avx512vl,avx512dq,avx2,fma,bmi,bmi2")))
#define FASTEST_FORM(capability, name) ((capability) >= CPU_AVX2 ? name##_avx2 : name##_portable)
#define WIDEST_FORM(capability, name)                                                              \
    ((capability) >= CPU_AVX512 ? name##_avx512 : FASTEST_FORM(capability, name))
#else
#define CPU_IS_X86 0
#define FOR_AVX2 __attribute__((unused))
#define FOR_AVX512 __attribute__((unused))
#define FASTEST_FORM(capability, name) name##_portable
#define WIDEST_FORM(capability, name) name##_portable
#endif

/* Stands before a loop whose rounds do not depend on each other. */
#ifdef __clang__
#define INDEPENDENT_ROUNDS
#else
#define INDEPENDENT_ROUNDS _Pragma("GCC ivdep")
#endif

enum {
    MAX_PIECES = 512,        /* Enough to share evenly between the cores of a large machine. */
    POINTS_PER_PIECE = 4096, /* Enough to hide the cost of starting one. */
    POINTS_FOR_TEAM = 16384  /* Fewer are done sooner than other threads can be woken. */
};

/* Heads a loop over the points (x, y, z) of a box. */
#define FOR_POINTS_OF(box)                                                                         \
    for (int z = (box).lo[2]; z < (box).hi[2]; z++)                                                \
        for (int y = (box).lo[1]; y < (box).hi[1]; y++)                                            \
            for (int x = (box).lo[0]; x < (box).hi[0]; x++)

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

int cpu_capability(void);

/* Calls `work` for each index below `count`. Each thread takes a run of indices, the same from
 * call to call, so that it finds its data in its own cache and memory. */
void team_share(int threads, int64_t count, void (*work)(void *context, int64_t index),
                void *context);

/* All or one: OpenMP would end the threads that a smaller team leaves idle. */
static inline int team_size(int threads, int64_t points) {
    return points < POINTS_FOR_TEAM ? 1 : threads;
}

/* Where share number `index` starts, if `count` things are dealt into `shares` even runs. */
static inline int64_t share_start(int64_t count, int64_t shares, int64_t index) {
    return count / shares * index + count % shares * index / shares;
}

/* A box, cut a number of times along each axis. */
struct pieces {
    poisson_box box;
    int cuts[3];
};

/* At most MAX_PIECES, and none for an empty box. They depend on nothing but the box. */
struct pieces pieces_of(poisson_box box);
poisson_box pieces_at(const struct pieces *pieces, int64_t index);

static inline int64_t pieces_count(const struct pieces *pieces) {
    return (int64_t)pieces->cuts[0] * pieces->cuts[1] * pieces->cuts[2];
}

#endif
