/* The CUDA back end's own state, for the files that launch its kernels. */
#ifndef KERNELS_CUDA_STATE_CUH
#define KERNELS_CUDA_STATE_CUH

#include <cuda_runtime.h>

#include "../operation.h"

constexpr int MAX_REDUCTION_BLOCKS = 1 << 15;

/* Device memory that all reductions share: they run one after another. */
struct Scratch {
    double parts[MAX_REDUCTION_TERMS][MAX_REDUCTION_BLOCKS];
    unsigned long long fingerprint;
    unsigned blocks_done;
    int never;
};

struct CudaBackend : backend {
    Scratch *scratch;
    cudaEvent_t marks[BACKEND_MARKS], handover;
    void *callers_context; /* To be made current again on leaving; may be null. */
    int entries;           /* Calls may nest. */
};

inline CudaBackend &cuda_backend(backend *base) {
    return *static_cast<CudaBackend *>(base);
}

/* In monitor.cu. */
void cuda_judge(backend *base, poisson_measure measure, const double *partials, int64_t count,
                monitor *watch);
void cuda_add_up(backend *base, const double *partials, int64_t count, double *sum);
const char *cuda_preload_monitor();

#endif
