#include "cpu/team.h"

#include <omp.h>
#include <pthread.h>

enum { SHORTEST_ROW = 256 };

/* With GCC's OpenMP, a child of fork() would wait for ever for its parent's idle threads. So they
 * end first, and the next loop of either process starts new ones. LLVM's sees to this itself. */
#if __GNUC__ >= 9
static void end_idle_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static __attribute__((constructor)) void prepare_for_forks(void) {
    pthread_atfork(end_idle_threads, NULL, NULL);
}
#endif

int cpu_capability(void) {
#if CPU_IS_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return CPU_PORTABLE;
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq");
    return wide ? CPU_AVX512 : CPU_AVX2;
#else
    return CPU_PORTABLE;
#endif
}

void team_share(int threads, int64_t count, void (*work)(void *context, int64_t index),
                void *context) {
    if (threads == 1 || count <= 1) {
        for (int64_t index = 0; index < count; index++)
            work(context, index);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int64_t index = 0; index < count; index++)
        work(context, index);
}

struct pieces pieces_of(poisson_box box) {
    struct pieces pieces = {.box = box};
    const int64_t points = box_points(box);
    if (points == 0)
        return pieces;
    int64_t wanted = divide_up(points, POINTS_PER_PIECE);
    if (wanted > MAX_PIECES)
        wanted = MAX_PIECES;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t most = divide_up(box.hi[axis] - box.lo[axis], axis ? 1 : SHORTEST_ROW);
        pieces.cuts[axis] = (int)(wanted < most ? wanted : most);
        wanted /= pieces.cuts[axis];
    }
    return pieces;
}

poisson_box pieces_at(const struct pieces *pieces, int64_t index) {
    poisson_box piece;
    for (int axis = 0; axis < 3; axis++) {
        const int cuts = pieces->cuts[axis], lo = pieces->box.lo[axis];
        const int length = pieces->box.hi[axis] - lo;
        piece.lo[axis] = lo + (int)share_start(length, cuts, index % cuts);
        piece.hi[axis] = lo + (int)share_start(length, cuts, index % cuts + 1);
        index /= cuts;
    }
    return piece;
}
