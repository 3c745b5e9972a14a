/* Turns the body of a streaming operation into kernels. */
#ifndef KERNELS_CUDA_STREAMING_CUH
#define KERNELS_CUDA_STREAMING_CUH

#include <utility>

#include "cuda/operation.cuh"
#include "streaming.h"

#define DEFINE_STREAM(name, variant_count, term_count, sum_count, row_count)                       \
    struct name##_stream {                                                                         \
        using Args = name##_args;                                                                  \
        static constexpr int terms = term_count, sums = sum_count, rows = row_count;               \
        static __device__ __forceinline__ double factor(const Args *a) {                           \
            return name##_factor(a);                                                               \
        }                                                                                          \
        static __device__ __forceinline__ void read(const Args *a, site s, outcome *o) {           \
            name##_read(a, s, o);                                                                  \
        }                                                                                          \
        static __device__ __forceinline__ void write(const Args *a, site s, const outcome *o) {    \
            name##_write(a, s, o);                                                                 \
        }                                                                                          \
    };                                                                                             \
    OPERATION_LINKAGE REDUCTION_SIGNATURE(cuda_##name, name) {                                     \
        launch_stream<name##_stream>(backend, #name, box, *args, results,                          \
                                     std::make_integer_sequence<int, variant_count>());            \
    }

constexpr int STREAM_WIDTH = 64, STREAM_HEIGHT = 4, STREAM_THREADS = STREAM_WIDTH * STREAM_HEIGHT;

/* A block takes a short run of tiles. Blocks start in order, so neighbouring planes meet in L2;
 * blocks that stay for the whole grid drift apart, and take up to twice as long. A block that sums
 * takes several tiles, to spread the cost of that. */
constexpr unsigned TILES_FOR_A_SUM = 4;

struct StreamTiles {
    unsigned along_x, along_y, count, run;
};

/* Several sums leave too few registers for the loads. */
template <class Op>
constexpr int STREAM_BLOCKS_PER_PROCESSOR = Op::terms > 1 ? 2 : 4;

/* `ROWS` points of one kind, one above the other: every load, and then every store. */
template <class Op, int ROWS>
__device__ __forceinline__ void stream_column(const typename Op::Args &args, site start,
                                              double *terms) {
    outcome outcomes[ROWS];
    site at = start;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        at.y = start.y + row;
        Op::read(&args, at, &outcomes[row]);
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        at.y = start.y + row;
        Op::write(&args, at, &outcomes[row]);
        if constexpr (Op::terms > 0)
            for (int term = 0; term < Op::terms; term++)
                terms[term] =
                    reduction_join(term >= Op::sums, terms[term], outcomes[row].terms[term]);
    }
}

template <class Op>
__device__ __forceinline__ void stream_thread(const typename Op::Args &args, site at, int end_y,
                                              double *terms) {
    const int top = at.y + Op::rows - 1;
    at.kind = kind_at(&args.places, at.x, at.y, at.z);
    if (Op::rows > 1 && top < end_y && place_along(&args.places, 1, at.y) == 1 &&
        place_along(&args.places, 1, top) == 1) {
        stream_column<Op, Op::rows>(args, at, terms);
        return;
    }
#pragma unroll 1
    for (; at.y <= top && at.y < end_y; at.y++) {
        at.kind = kind_at(&args.places, at.x, at.y, at.z);
        stream_column<Op, 1>(args, at, terms);
    }
}

template <class Op, int VARIANT>
__global__ void __launch_bounds__(STREAM_THREADS, STREAM_BLOCKS_PER_PROCESSOR<Op>)
    stream_kernel(const __grid_constant__ typename Op::Args args, poisson_box box,
                  StreamTiles tiles, Scratch *scratch, double *results) {
    await_earlier_kernels();
    double terms[Op::terms > 0 ? Op::terms : 1] = {};
    for (int term = Op::sums; term < Op::terms; term++)
        terms[term] = reduction_identity(true);
    site at = {VARIANT, 0, 0, 0, 0, Op::factor(&args)};
    const unsigned first = blockIdx.x * tiles.run, end = min(first + tiles.run, tiles.count);
    for (unsigned tile = first; tile < end; tile++) {
        const unsigned strip = tile / tiles.along_x, plane = strip / tiles.along_y;
        const unsigned column = tile - strip * tiles.along_x, band = strip - plane * tiles.along_y;
        at.x = box.lo[0] + int(column * STREAM_WIDTH + threadIdx.x % STREAM_WIDTH);
        at.y = box.lo[1] + int(band * STREAM_HEIGHT + threadIdx.x / STREAM_WIDTH) * Op::rows;
        at.z = box.lo[2] + int(plane);
        if (at.x < box.hi[0])
            stream_thread<Op>(args, at, box.hi[1], terms);
    }
    if constexpr (Op::terms > 0)
        reduce_grid<Op::terms, Op::sums>(terms, scratch, results);
}

template <class Op, int... VARIANTS>
void launch_stream(struct backend *backend, const char *name, poisson_box box,
                   const typename Op::Args &args, double *results,
                   std::integer_sequence<int, VARIANTS...>) {
    using kernel = void (*)(typename Op::Args, poisson_box, StreamTiles, Scratch *, double *);
    const kernel kernels[] = {stream_kernel<Op, VARIANTS>...};
    StreamTiles tiles = {unsigned(divide_up(box.hi[0] - box.lo[0], STREAM_WIDTH)),
                         unsigned(divide_up(box.hi[1] - box.lo[1], STREAM_HEIGHT * Op::rows)), 0,
                         1};
    tiles.count = tiles.along_x * tiles.along_y * unsigned(box.hi[2] - box.lo[2]);
    if (Op::terms > 0) {
        const unsigned resident = backend->device.processors * STREAM_BLOCKS_PER_PROCESSOR<Op>;
        tiles.run = std::max(std::clamp(tiles.count / resident, 1U, TILES_FOR_A_SUM),
                             unsigned(divide_up(tiles.count, MAX_REDUCTION_BLOCKS)));
    }
    const unsigned blocks = std::max(1U, unsigned(divide_up(tiles.count, tiles.run)));
    backend_check(backend, name,
                  launch(kernels[args.variant],
                         {dim3(blocks), dim3(STREAM_THREADS), 0, backend->stream}, args, box, tiles,
                         cuda_backend(backend).scratch, results));
}

#endif
