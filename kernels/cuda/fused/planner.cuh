/* Chooses how to run a pass: a kernel, its block, and how the box is cut up for it. */
#ifndef KERNELS_CUDA_FUSED_PLANNER_CUH
#define KERNELS_CUDA_FUSED_PLANNER_CUH

#include <cmath>

#include "cuda/fused/shape.cuh"

/* A pass, as far as it matters for the time that it takes. */
struct Work {
    poisson_precision precision;
    poisson_form form;
    poisson_layout layout;
    poisson_box box;
    bool rows_differ, measured;
    int sweeps;
    bool may_take_rounds = true;
};

inline Work work_of(const poisson_pass &pass) {
    const poisson_stencil &stencil = pass.stencil;
    return {stencil.precision, stencil.form,        stencil.layout,
            pass.box,          stencil.rows_differ, pass.measure != POISSON_MEASURE_NONE,
            pass.sweeps};
}

struct Way {
    enum { none, tiles, pipeline, planes } kind = none;
    double cycles = HUGE_VAL; /* An estimate. */
    int64_t blocks = 0;
    int warps = 0;
    Tiling tiling = {};
    Strips strips = {};
    Cover layers = {};
    int round = 0;  /* The sweeps that a 2D tile's margins last for. */
    int kernel = 0; /* Its number among those of its kind. */
};

/* The kernels of one precision, form and dimension, and the device that they run on. */
struct Planner {
    poisson_device device;
    int double_slowdown; /* How many float32 operations take as long as one in float64. */
    TileKernel tiles[TILE_KERNELS];
    PipelineKernel pipelines[PIPELINE_KERNELS];
    PlaneKernel planes;

    /* The quickest way of at most `most_blocks` blocks, by a model of the device. */
    Way quickest(const Work &work, int64_t most_blocks) const;
    /* Likewise for given tiles that lose `reach` points at their edges. */
    Way quickest_tiles(const Work &work, const TileShape &shape, int reach, int alignment_y,
                       int64_t most_blocks) const;
    Way quickest_pipeline(const Work &work, int64_t most_blocks) const;
    Way quickest_planes(const Work &work, int64_t most_blocks) const;

    const char *run(const Way &way, const poisson_pass &pass) const {
        if (way.kind == Way::tiles) {
            const TileKernel &kernel = tiles[way.kernel];
            return launch(
                kernel.relax,
                kernel.shape.launch(way.blocks, way.warps, pass.stream, way.round < pass.sweeps),
                pass, way.tiling, way.round);
        }
        if (way.kind == Way::planes)
            return launch(planes.relax, planes.shape.launch(way.blocks, way.warps, pass.stream),
                          pass, way.tiling, way.layers);
        if (way.kind == Way::pipeline) {
            const PipelineKernel &kernel = pipelines[way.kernel];
            return launch(kernel.relax,
                          {dim3(unsigned(way.blocks)), dim3(WARP, way.warps), kernel.shared_bytes,
                           pass.stream},
                          pass, way.strips);
        }
        return "the pass is larger or deeper than was planned";
    }
};

#endif
