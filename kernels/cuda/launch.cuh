/* Launching kernels, and picking the instance of a template that serves a stencil. */
#ifndef KERNELS_CUDA_LAUNCH_CUH
#define KERNELS_CUDA_LAUNCH_CUH

#include <algorithm>
#include <type_traits>

#include "../early_start.h"
#include "../launch.h"
#include "poisson_strategy.cuh"

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0U;

/* From CUDA 12.3 on. The driver may be older than the toolkit. */
inline bool graphs_take_early_starts() {
    static const bool taken = [] {
        int driver = 0;
        return cudaDriverGetVersion(&driver) == cudaSuccess &&
               std::min(driver, CUDART_VERSION) >= 12030;
    }();
    return taken;
}

struct Launch {
    dim3 blocks, threads;
    size_t shared_bytes;
    void *stream;
    bool cooperative = false; /* All blocks run at once, so they can wait for one another. */
};

template <class... Parameters, class... Arguments>
const char *launch(void (*kernel)(Parameters...), const Launch &shape,
                   const Arguments &...arguments) {
    cudaFuncAttributes compiled;
    if (const cudaError_t status = cudaFuncGetAttributes(&compiled, kernel))
        return cudaGetErrorString(status);
    cudaLaunchAttribute attribute = {};
    if (shape.cooperative) {
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
    } else {
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
    }
    cudaLaunchConfig_t config = {};
    config.gridDim = shape.blocks;
    config.blockDim = shape.threads;
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = static_cast<cudaStream_t>(shape.stream);
    config.attrs = &attribute;
    config.numAttrs =
        shape.cooperative || (compiled.ptxVersion >= 90 && graphs_take_early_starts());
    return poisson_cuda_failure(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/* Loads a kernel's code now, so that the first pass does not wait for it. */
template <class Kernel>
const char *preload(Kernel kernel) {
    cudaFuncAttributes compiled;
    return poisson_cuda_failure(cudaFuncGetAttributes(&compiled, kernel));
}

/* What `poisson_block_reduce` keeps of a block's shared memory, with room for alignment. */
constexpr size_t STATIC_SHARED_BYTES = 512;

inline size_t dynamic_shared_limit(const poisson_device &device) {
    return device.shared_per_block - STATIC_SHARED_BYTES;
}

/* Preloads, and lifts the limit on shared memory: always to the top, since plans share kernels. */
template <class Kernel>
const char *allow_shared(Kernel kernel, const poisson_device &device) {
    return poisson_cuda_failure(cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(dynamic_shared_limit(device))));
}

/* All that changes a sweep's inner loop. */
template <class RealType, poisson_form FORM, int DIMENSIONS>
struct Variant {
    using Real = RealType;
    static constexpr poisson_precision precision =
        std::is_same_v<Real, float> ? POISSON_FLOAT32 : POISSON_FLOAT64;
    static constexpr poisson_form form = FORM;
    static constexpr int dimensions = DIMENSIONS;
    static constexpr bool weighs_source = false;
};

template <class V>
struct WeighingSource : V {
    static constexpr bool weighs_source = true;
};

template <class Real, int DIMENSIONS, class Choose>
auto for_form(poisson_form form, Choose choose) {
    switch (form) {
    case POISSON_FORM_JACOBI:
        return choose(Variant<Real, POISSON_FORM_JACOBI, DIMENSIONS>{});
    case POISSON_FORM_DAMPED:
        return choose(Variant<Real, POISSON_FORM_DAMPED, DIMENSIONS>{});
    case POISSON_FORM_SCALED:
        return choose(Variant<Real, POISSON_FORM_SCALED, DIMENSIONS>{});
    default:
        return choose(Variant<Real, POISSON_FORM_VARIABLE, DIMENSIONS>{});
    }
}

/* Calls `choose` with the Variant for these run-time values. */
template <int DIMENSIONS, class Choose>
auto for_variant(poisson_precision precision, poisson_form form, Choose choose) {
    return precision == POISSON_FLOAT32 ? for_form<float, DIMENSIONS>(form, choose)
                                        : for_form<double, DIMENSIONS>(form, choose);
}

template <class Choose>
auto for_variant(poisson_precision precision, poisson_form form, int dimensions, Choose choose) {
    return dimensions == 3 ? for_variant<3>(precision, form, choose)
                           : for_variant<2>(precision, form, choose);
}

using PassKernel = void (*)(poisson_pass);

/* Covers a pass's box with a thread for each point. A grid has at most 65535 blocks along y and z,
 * so a longer box takes several launches. */
inline const char *launch_over_box(PassKernel kernel, const poisson_pass &pass, size_t shared_bytes,
                                   int64_t *partials) {
    constexpr int MOST_BLOCKS = 65535;
    const int step_y = MOST_BLOCKS * pass.block[1], step_z = MOST_BLOCKS * pass.block[2];
    poisson_pass part = pass;
    int64_t written = 0;
    for (int z = pass.box.lo[2]; z < pass.box.hi[2]; z += step_z) {
        for (int y = pass.box.lo[1]; y < pass.box.hi[1]; y += step_y) {
            part.box = {{pass.box.lo[0], y, z},
                        {pass.box.hi[0], std::min(y + step_y, pass.box.hi[1]),
                         std::min(z + step_z, pass.box.hi[2])}};
            part.partials = pass.partials ? pass.partials + written : nullptr;
            const index3 blocks = blocks_over(part.box, pass.block);
            const Launch shape = {dim3(blocks.x, blocks.y, blocks.z),
                                  dim3(pass.block[0], pass.block[1], pass.block[2]), shared_bytes,
                                  pass.stream};
            if (const char *failure = launch(kernel, shape, part))
                return failure;
            written += index3_count(blocks);
        }
    }
    *partials = written;
    return nullptr;
}

/* The least power of two that is at least `count`, but no more than `most`. */
inline int power_of_two_over(int count, int most) {
    int power = 1;
    while (power < count && power < most)
        power *= 2;
    return power;
}

/* A block of 256 threads that is `width` wide, unless the grid is thinner than that block. */
inline index3 block_for_points(const int points[3], int width) {
    constexpr int threads = 256;
    index3 block = {power_of_two_over(points[0], width), 1, 1};
    block.y = power_of_two_over(points[1], threads / block.x);
    block.z = power_of_two_over(points[2], std::min(64, threads / (block.x * block.y)));
    block.x = power_of_two_over(points[0], threads / (block.y * block.z));
    return block;
}

#endif
