/* Strategies: the ways to traverse a grid. Built-ins and plugins fill in the same table.
 *
 * A strategy sees one lowered problem, A u = b with zeros beyond the sides, and runs passes over
 * it: a few sweeps `u += step (b - A u)` from one array into another. It must give the bits of the
 * point update in <poisson_update.h>, so compile it with contraction off: `-ffp-contract=off` for
 * the host compiler and `-fmad=false` for nvcc.
 */
#ifndef POISSON_STRATEGY_H
#define POISSON_STRATEGY_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "poisson.h"

#ifdef __CUDACC__
#define POISSON_INLINE static __host__ __device__ __forceinline__
#else
#define POISSON_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** Rises with every change to the structures below. A plugin built for another version is refused.
 */
#define POISSON_STRATEGY_ABI 2

enum {
    POISSON_MAX_DEPTH = 32,      /**< The most sweeps in one pass. */
    POISSON_ROW_KINDS = 27,      /**< First, inner or last along each of three axes. */
    POISSON_INNER_ROW = 13,      /**< The kind of a point that touches no side. */
    POISSON_ROW_ALIGNMENT = 16,  /**< Point x = 0 of every row is aligned to this many values. */
    POISSON_ENDLESS = 0x30000000 /**< `-first` and `last` of an axis that has no sides. */
};

/** The points with `lo[axis] <= index < hi[axis]`. In 2D, z runs from 0 to 1. */
typedef struct poisson_box {
    int lo[3], hi[3];
} poisson_box;

/** Where the points of a level lie in each of its arrays. */
typedef struct poisson_layout {
    int dimensions; /**< 2 or 3. */
    int size[3];    /**< The unknowns that this process owns, from index 0. */
    /** Indices from `-halo` to `size + halo - 1` can be read; along x, so can the rest of each
     * aligned group of four that they touch. The halo is at least 1, and at least the depth where
     * the grid goes on (a periodic axis, another rank). It is 0 along z in 2D. */
    int halo[3];
    /** The unknowns next to the sides. Beyond them fields, source and step hold +0 for good. */
    int first[3], last[3];
    int64_t stride[3]; /**< In values; `stride[0]` is 1. */
} poisson_layout;

/** What the inner loop computes and streams. */
typedef enum poisson_form {
    POISSON_FORM_JACOBI,  /**< Rows alone. Weights and the inner row's step are 1. */
    POISSON_FORM_DAMPED,  /**< Rows, and a weight for each sweep. */
    POISSON_FORM_SCALED,  /**< Likewise, with the step read from an array. */
    POISSON_FORM_VARIABLE /**< Faces, shift and step read from arrays. */
} poisson_form;

/** One row of a matrix with constant coefficients:
 * `-(A u) = along_x (west + east + ratio_y (south + north) + ratio_z (down + up) - centre u)`. */
typedef struct poisson_row_f64 {
    double along_x, ratio_y, ratio_z, centre;
    double step;        /**< What a sweep of weight 1 multiplies the residual by. */
    double to_residual; /**< Scales a defect for the residual norm; 1 in the inner row. */
} poisson_row_f64;

/** The same in single precision. */
typedef struct poisson_row_f32 {
    float along_x, ratio_y, ratio_z, centre, step, to_residual;
} poisson_row_f32;

/** The coefficients of a sweep. Arrays point at index (0, 0, 0) in the back end's memory. */
typedef struct poisson_stencil {
    poisson_layout layout;
    poisson_precision precision;
    poisson_form form;
    bool rows_differ;    /**< If false, every kind of row equals the inner one. */
    const void *step;    /**< Scaled and variable forms. 0 marks a fixed point. */
    const void *face[3]; /**< Variable form: the weight between a point and the one before it. */
    const void *shift;   /**< Variable form: what the diagonal has beyond its faces; or NULL. */
    const unsigned char *alike; /**< Variable form: see poisson_alike(). It may be NULL. */
    struct {
        double face[3], step;
    } usual; /**< Variable form: a guess at what most points have. It may be wrong. */
    union {
        poisson_row_f64 f64[POISSON_ROW_KINDS];
        poisson_row_f32 f32[POISSON_ROW_KINDS];
    } rows; /**< By poisson_row_kind(). The variable form uses only `to_residual`. */
} poisson_stencil;

/** What a pass reduces over its last sweep. */
typedef enum poisson_measure {
    POISSON_MEASURE_NONE,
    POISSON_MEASURE_RESIDUAL,  /**< Sum of squares: the residual that the sweep started from. */
    POISSON_MEASURE_CHANGE,    /**< Sum of squares: new minus old. */
    POISSON_MEASURE_MAX_CHANGE /**< Largest magnitude: new minus old. */
} poisson_measure;

/** One trip through memory. It holds no host pointers, so a kernel can take it by value. */
typedef struct poisson_pass {
    size_t size; /**< sizeof(poisson_pass) in the library. */
    poisson_stencil stencil;
    poisson_box box; /**< The points to write: not empty, and owned by this process. */
    const void
        *in;   /**< Valid to `sweeps` points around the box. Never written, but as `scratch`. */
    void *out; /**< Takes the last sweep's values, in the box and nowhere else. */
    const void *source; /**< b. */
    bool source_inside; /**< If false, b is +0 at inner points and need not be read there. */
    bool weighs_source; /**< The weights multiply b, not the step. See `source_weight_depth`. */
    int sweeps;         /**< From 1 to the offer's depth, unless the pass is long. */
    union {
        double f64[POISSON_MAX_DEPTH];
        float f32[POISSON_MAX_DEPTH];
    } weights; /**< One for each sweep. */
    poisson_measure measure;
    double *partials; /**< Takes the parts of the measure; the library combines them. */
    const int *stop;  /**< In the back end's memory. If it is not 0, the pass writes nothing. */
    int block[3];     /**< As offered. */
    int threads;      /**< CPU: the OpenMP threads to use. */
    void *stream;     /**< CUDA: the cudaStream_t to launch on. It may be capturing a graph. */
    /** NULL unless the pass is long: a field to overwrite at the unknowns. It may be `in`. */
    void *scratch;
} poisson_pass;

/** Multigrid's link between a level with constant coefficients and the next coarser one.
 *
 * Along a halved axis, coarse point i lies on fine point 2 i + 1, and a fine point between two
 * takes half of each. Restriction is the transpose. Each level has sides all round. */
typedef struct poisson_transfer {
    poisson_layout layout; /**< Of the coarse level. */
    bool halved[3];
    double low[3];  /**< The share of the first coarse value that fine point 0 takes. */
    double high[3]; /**< The share of the last coarse value that a fine point beyond it takes. */
    void *values;   /**< The coarse source (descend) or correction (ascend). */
} poisson_transfer;

/** The processor that a strategy is asked to run on. */
typedef struct poisson_device {
    poisson_backend backend;
    int index;                   /**< CUDA: the device number. */
    int processors;              /**< Multiprocessors, or OpenMP threads. */
    int capability;              /**< CUDA: 90 for compute capability 9.0. */
    int max_threads;             /**< In a block. */
    int max_block[3];            /**< Along each axis of a block. */
    size_t shared_per_block;     /**< The most shared memory that a block can opt in to. */
    size_t shared_per_processor; /**< CPU: the cache that one core has to itself. */
    size_t cache;                /**< The last level. */
    size_t memory;               /**< In all. */
    char name[128];
} poisson_device;

/** The question put to a strategy before anything is allocated. */
typedef struct poisson_request {
    size_t size; /**< sizeof(poisson_request) in the library. */
    poisson_device device;
    poisson_precision precision;
    poisson_form form;
    int dimensions;
    int points[3];  /**< No pass will have a larger box. */
    int block[3];   /**< The user's wish, padded with ones; all 0 to let the strategy choose. */
    int depth;      /**< The user's wish; 0 to let the strategy choose. */
    int max_sweeps; /**< Long passes aside: a smoother needs few, a thin slab allows few. */
} poisson_request;

/** A strategy's answer. It arrives zeroed. */
typedef struct poisson_offer {
    int block[3];     /**< The block that it will use. */
    int depth;        /**< The most sweeps in a pass: from 1 to `max_sweeps`. */
    int64_t partials; /**< The most parts that a measured pass writes. */
    char reason[256]; /**< Why it declines, and what would mend that. */
} poisson_offer;

/** The keys under `kernel` that a strategy honours. */
enum { POISSON_USES_BLOCK = 1, POISSON_USES_DEPTH = 2 };

/** One strategy on one back end. Entries that can fail return NULL or a static message. */
typedef struct poisson_strategy {
    size_t size;         /**< sizeof(poisson_strategy). */
    const char *name;    /**< What `kernel.strategy` calls it. */
    const char *summary; /**< One line for `poisson strategies`. */
    poisson_backend backend;
    unsigned options; /**< POISSON_USES_BLOCK, POISSON_USES_DEPTH. */

    /** Fills in the offer; or gives its `reason` and returns false. */
    bool (*query)(const poisson_request *request, poisson_offer *offer);
    /** Optional: makes the private state for one level. */
    const char *(*create)(const poisson_request *request, const poisson_offer *offer, void **plan);
    /** Optional: frees it. */
    void (*destroy)(void *plan);
    /** Enqueues one pass, and neither allocates nor waits. If the pass measures, `*partials`
     * takes the number of parts, whose values must be the same from run to run. */
    const char *(*relax)(void *plan, const poisson_pass *pass, int64_t *partials);

    /** Optional: whether `descend` and `ascend` take passes of this many sweeps, in damped form
     * over the whole level. If not, the library makes the transfers in passes of their own. */
    bool (*fuses_transfers)(void *plan, int sweeps);
    /** Sweeps from zero, not from `in`, then writes the restricted residual to the coarse level. */
    const char *(*descend)(void *plan, const poisson_pass *pass, const poisson_transfer *coarse);
    /** Sweeps from `in` plus the interpolated coarse correction. Unless `pass->partials` is NULL,
     * it takes the parts of the sum of `source * out`, and `*partials` their number. */
    const char *(*ascend)(void *plan, const poisson_pass *pass, const poisson_transfer *coarse,
                          int64_t *partials);

    /** Optional: whether `relax` gains from long passes, in which a small grid can stay in the
     * processor. A long pass has any number of sweeps, every one of its `weights` alike, a
     * `scratch` field, and for its box a whole level with sides all round. */
    bool (*takes_long_passes)(void *plan);

    /** Optional: the most sweeps, within the offer's depth, that `relax` takes in a pass that
     * `weighs_source`; or 0. A sweep's source is then b times its weight, rounded. Such a pass
     * comes only after this call, has no measure, is not long, and is not in Jacobi form. */
    int (*source_weight_depth)(void *plan);
} poisson_strategy;

/** What a plugin exports, under the name `poisson_plugin_entry`. */
typedef struct poisson_plugin {
    int abi;                                   /**< POISSON_STRATEGY_ABI. */
    const poisson_strategy *const *strategies; /**< Ends with NULL. */
} poisson_plugin;

/** Defines the entry symbol of a plugin from pointers to its tables. */
#define POISSON_PLUGIN(...)                                                                        \
    static const poisson_strategy *const poisson_plugin_strategies[] = {__VA_ARGS__, NULL};        \
    const poisson_plugin poisson_plugin_entry = {POISSON_STRATEGY_ABI, poisson_plugin_strategies}

extern __attribute__((visibility("default"))) const poisson_plugin poisson_plugin_entry;

/** Lets `kernel.strategy` of this simulation name the table, which must outlive it. */
poisson_code poisson_register_strategy(poisson_simulation *simulation,
                                       const poisson_strategy *strategy);

#ifdef __cplusplus
}
#endif

/** The offset of a point in each array of a level. */
POISSON_INLINE int64_t poisson_offset(const poisson_layout *layout, int x, int y, int z) {
    return x + y * layout->stride[1] + z * layout->stride[2];
}

/** The axes along which coefficients repeat. */
enum { POISSON_ALIKE_X = 1, POISSON_ALIKE_Y = 2, POISSON_ALIKE_Z = 4, POISSON_ALIKE_ALL = 7 };

/** Variable form: what a sweep need not read, for the aligned group of POISSON_ROW_ALIGNMENT points
 * that holds an offset. An axis's bit says that each unknown of the group has two equal faces along
 * that axis, and the step, shift and faces of the unknown before it, if there is one. In 2D the bit
 * of z is set. A group in a halo has none. */
POISSON_INLINE unsigned poisson_alike(const poisson_stencil *stencil, int64_t at) {
    return stencil->alike ? stencil->alike[at >> 4] : 0;
}

/** 0 for the first unknown of an axis (even if it is also the last), 2 for the last, else 1. */
POISSON_INLINE int poisson_place(const poisson_layout *layout, int axis, int index) {
    return index == layout->first[axis] ? 0 : index == layout->last[axis] ? 2 : 1;
}

/** Which of the stencil's rows a point uses. */
POISSON_INLINE int poisson_row_kind(const poisson_layout *layout, int x, int y, int z) {
    return poisson_place(layout, 0, x) + 3 * poisson_place(layout, 1, y) +
           9 * poisson_place(layout, 2, z);
}

/** Joins two parts of a measure. A NaN survives, so that divergence is seen. */
POISSON_INLINE double poisson_combine(poisson_measure measure, double a, double b) {
    if (measure != POISSON_MEASURE_MAX_CHANGE)
        return a + b;
    return a > b || isnan(a) ? a : b;
}

/* The point update, once for each precision: its names end in _f64 and _f32. */
#define POISSON_PASTE_(name, suffix) name##_##suffix
#define POISSON_PASTE(name, suffix) POISSON_PASTE_(name, suffix)
#define POISSON_TYPED(name) POISSON_PASTE(name, POISSON_SUFFIX)

#define POISSON_REAL double
#define POISSON_SUFFIX f64
#define POISSON_FMA fma
#include "poisson_update.h"

#define POISSON_REAL float
#define POISSON_SUFFIX f32
#define POISSON_FMA fmaf
#include "poisson_update.h"

/** The whole work of one point in a pass of one sweep, in any precision and form: reads, updates,
 * writes, and returns the point's part of the measure. */
POISSON_INLINE double poisson_sweep_point(const poisson_pass *pass, int x, int y, int z) {
    const poisson_stencil *stencil = &pass->stencil;
    if (stencil->precision == POISSON_FLOAT32)
        return poisson_relax_point_f32(pass, stencil->form, stencil->layout.dimensions, x, y, z);
    return poisson_relax_point_f64(pass, stencil->form, stencil->layout.dimensions, x, y, z);
}

#endif
