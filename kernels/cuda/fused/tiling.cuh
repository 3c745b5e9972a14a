/* How overlapping tiles cover a box. Each sweep spoils one more point at a tile's edges, so a tile
 * writes only its middle, except where an edge lies beyond a side of the grid. */
#ifndef KERNELS_CUDA_FUSED_TILING_CUH
#define KERNELS_CUDA_FUSED_TILING_CUH

#include "cuda/launch.cuh"

__host__ __device__ constexpr int round_up(int value, int power_of_two) {
    return (value + power_of_two - 1) & -power_of_two;
}

struct Range {
    int lo, hi;

    __host__ __device__ bool holds(int index) const {
        return index >= lo && index < hi;
    }
    __device__ Range grown(int by) const {
        return {lo - by, hi + by};
    }
    __device__ Range within(Range other) const {
        return {max(lo, other.lo), min(hi, other.hi)};
    }
    __device__ int nearest(int index) const {
        return min(max(index, lo), hi - 1);
    }
    /* Bit k says whether `start + k` is inside, for k below `count`. */
    __device__ unsigned mask(int start, int count) const {
        const int from = min(max(lo - start, 0), count), to = min(max(hi - start, from), count);
        return (1U << to) - (1U << from);
    }
};

/* The unknowns of an axis, whichever process owns them. */
__host__ __device__ inline Range unknowns(const poisson_layout &layout, int axis) {
    return {layout.first[axis], layout.last[axis] + 1};
}

/* The indices that are worth reading, and can be read. Kernels are given the result: ptxas 13.0
 * drops the minus sign when it joins this maximum with another. */
inline Range readable(const poisson_layout &layout, int axis) {
    return {std::max(-layout.halo[axis], layout.first[axis] - 1),
            std::min(layout.size[axis] + layout.halo[axis], layout.last[axis] + 2)};
}

/* The tiles along one axis. The last is pulled back, to end where it is no longer needed. */
struct AxisTiling {
    int origin, stride, margin, last_start;
    int count; /* 0 if the tiles are too small to leave a middle. */
    Range box, readable;

    __host__ __device__ int start(int tile) const {
        return min(origin + tile * stride, last_start);
    }
    __host__ __device__ Range written(int tile) const {
        const int from = origin + tile * stride + margin;
        return {tile == 0 ? box.lo : max(box.lo, from),
                tile == count - 1 ? box.hi : min(box.hi, from + stride)};
    }
};

struct Tiling {
    AxisTiling x, y;
};

/* Memory moves in sectors of this size. Tiles that start inside one stream up to a quarter slower.
 */
constexpr int SECTOR_BYTES = 32;

/* Where tiles may lie along an axis, in points. */
struct Alignment {
    int start = 1;    /* They start at multiples of this power of two, */
    int sector = 1;   /* and the first at a multiple of this one. */
    int step = start; /* Beyond the low side they reach by multiples of this. */
};

/* Tiles `width` long that lose `reach` points at each edge. They include the zeros beyond a side
 * along x, and make their own along y. */
inline AxisTiling tile_axis(const poisson_layout &layout, const poisson_box &box, int axis,
                            int width, int reach, Alignment alignment) {
    const int ghost = axis == 0, first = layout.first[axis];
    const int begin = box.lo[axis] - reach;
    const int end = std::min(box.hi[axis] + reach, layout.last[axis] + 1 + ghost);
    AxisTiling tiles = {};
    tiles.box = {box.lo[axis], box.hi[axis]};
    tiles.readable = readable(layout, axis);
    tiles.margin = round_up(reach, alignment.start);
    tiles.stride = width - 2 * tiles.margin;
    tiles.origin = (begin < first ? first - ghost * alignment.step : begin) & -alignment.start;
    while (tiles.origin + width < end && tiles.origin % alignment.sector)
        tiles.origin -= alignment.step;
    tiles.last_start = std::max(tiles.origin, round_up(end - width, alignment.start));
    const int beyond = tiles.last_start - tiles.origin;
    tiles.count = beyond == 0 ? 1 : tiles.stride > 0 ? 1 + int(divide_up(beyond, tiles.stride)) : 0;
    return tiles;
}

/* At most `count` pieces of one length that do not overlap, for a kernel that marches along. */
inline AxisTiling cut_axis(const poisson_layout &layout, const poisson_box &box, int axis,
                           int64_t count) {
    const int length = box.hi[axis] - box.lo[axis];
    AxisTiling tiles = {};
    tiles.box = {box.lo[axis], box.hi[axis]};
    tiles.readable = readable(layout, axis);
    tiles.origin = box.lo[axis];
    tiles.stride = int(divide_up(length, std::max<int64_t>(count, 1)));
    tiles.count = int(divide_up(length, tiles.stride));
    return tiles;
}

#endif
