/* The user's equation as samples, and its finite volumes.
 *
 * Indices are a level's, so the nodes on Dirichlet sides lie in the halo. Volumes count in full
 * cells: a weight times a difference of values is a flow per full cell's volume.
 */
#ifndef KERNELS_OPERATIONS_MODEL_H
#define KERNELS_OPERATIONS_MODEL_H

#include "operations/view.h"

/* A periodic axis, and z in 2D, have no walls. */
enum wall_kind { WALL_NONE, WALL_DIRICHLET, WALL_NEUMANN, WALL_ROBIN };

/* Wall 2 * axis is the lower side of an axis. Its views repeat along that axis. */
struct wall {
    enum wall_kind kind;
    int index;        /* Of the outermost points. Without a wall, no point has it. */
    struct view data; /* The value, the flux or the ambient. */
    struct view transfer;
};

struct model {
    poisson_layout layout;
    bool cell_centred;
    double spacing[3];
    double coupling[3]; /* 1 / spacing^2. */
    struct wall wall[6];
    struct view conductivity, reaction, capacity;
    const uint16_t *region;      /* From 1 at the points of regions, else 0; or NULL. */
    const double *region_number; /* Each region's value; NaN if it is in `region_values`. */
    struct view region_values;
};

struct point {
    int at[3];
};

POISSON_INLINE struct point point_at(int x, int y, int z) {
    const struct point p = {{x, y, z}};
    return p;
}

/* These two avoid indexing by a variable, which would push a GPU's points out of its registers. */
POISSON_INLINE int point_index(struct point p, int axis) {
    return axis == 0 ? p.at[0] : axis == 1 ? p.at[1] : p.at[2];
}

POISSON_INLINE struct point point_toward(struct point p, int side) {
    const int axis = side / 2, by = side % 2 ? 1 : -1;
    return point_at(p.at[0] + (axis == 0 ? by : 0), p.at[1] + (axis == 1 ? by : 0),
                    p.at[2] + (axis == 2 ? by : 0));
}

POISSON_INLINE double sample_at(const struct view *view, struct point p) {
    return view_get(view, p.at[0], p.at[1], p.at[2]);
}

POISSON_INLINE int64_t model_offset(const struct model *model, struct point p) {
    return poisson_offset(&model->layout, p.at[0], p.at[1], p.at[2]);
}

POISSON_INLINE int model_region(const struct model *model, struct point p) {
    return model->region ? model->region[model_offset(model, p)] : 0;
}

POISSON_INLINE bool model_on_wall(const struct model *model, int side, struct point p) {
    return point_index(p, side / 2) == model->wall[side].index;
}

/* Whether a point is a node of one of the Dirichlet sides of this axis. */
POISSON_INLINE bool model_is_beyond(const struct model *model, int axis, struct point p) {
    const int index = point_index(p, axis);
    return index < model->layout.first[axis] || index > model->layout.last[axis];
}

POISSON_INLINE bool model_is_unknown(const struct model *model, struct point p) {
    return !model_is_beyond(model, 0, p) && !model_is_beyond(model, 1, p) &&
           !model_is_beyond(model, 2, p);
}

POISSON_INLINE bool model_is_free(const struct model *model, struct point p) {
    return model_is_unknown(model, p) && !model_region(model, p);
}

/* The value of a point that is not free. A region overrides a side, and a later axis an earlier. */
POISSON_INLINE double model_fixed_value(const struct model *model, struct point p) {
    const int region = model_region(model, p);
    if (region) {
        const double number = model->region_number[region - 1];
        return isnan(number) ? sample_at(&model->region_values, p) : number;
    }
    const int axis = model_is_beyond(model, 2, p) ? 2 : model_is_beyond(model, 1, p) ? 1 : 0;
    const int upper = point_index(p, axis) > model->layout.last[axis];
    return sample_at(&model->wall[2 * axis + upper].data, p);
}

POISSON_INLINE double model_width(const struct model *model, int axis, struct point p) {
    const bool outermost =
        model_on_wall(model, 2 * axis, p) || model_on_wall(model, 2 * axis + 1, p);
    return outermost && !model->cell_centred ? 0.5 : 1.0;
}

POISSON_INLINE double model_volume(const struct model *model, struct point p) {
    return model_width(model, 0, p) * model_width(model, 1, p) * model_width(model, 2, p);
}

POISSON_INLINE double model_area(const struct model *model, int axis, struct point p) {
    return (axis == 0 ? 1.0 : model_width(model, 0, p)) *
           (axis == 1 ? 1.0 : model_width(model, 1, p)) *
           (axis == 2 ? 1.0 : model_width(model, 2, p));
}

/* Two conductances in series, without the product that could overflow. The first is above 0. */
POISSON_INLINE double in_series(double a, double b) {
    return a * (b / (a + b));
}

/* The weight of a full face between an outermost point and its wall's value or ambient. */
POISSON_INLINE double model_wall_weight(const struct model *model, int side, struct point p) {
    const struct wall *wall = &model->wall[side];
    if (wall->kind == WALL_NEUMANN)
        return 0.0;
    const double film = sample_at(&wall->transfer, p) / model->spacing[side / 2];
    if (!model->cell_centred)
        return film;
    const double half_cell = 2 * sample_at(&model->conductivity, p) * model->coupling[side / 2];
    return wall->kind == WALL_ROBIN ? in_series(half_cell, film) : half_cell;
}

/* The weight of the face of a point that looks toward a side. */
POISSON_INLINE double model_face(const struct model *model, int side, struct point p) {
    const int axis = side / 2;
    const double area = model_area(model, axis, p);
    if (model_on_wall(model, side, p))
        return model_region(model, p) ? 0.0 : area * model_wall_weight(model, side, p);
    /* Both points of a face must get the same bits, so take them in one order. */
    const struct point other = point_toward(p, side);
    const struct point low = side % 2 ? p : other, high = side % 2 ? other : p;
    const bool low_fixed = model_region(model, low) != 0;
    const bool high_fixed = model_region(model, high) != 0;
    if (low_fixed && high_fixed)
        return 0.0;
    const double k_low = sample_at(&model->conductivity, low);
    const double k_high = sample_at(&model->conductivity, high);
    if (!low_fixed && !high_fixed)
        return area * (2 * in_series(k_low, k_high) * model->coupling[axis]);
    /* On a cell grid a region's value holds on the face, half as far away. */
    return area *
           ((model->cell_centred ? 2 : 1) * (low_fixed ? k_high : k_low) * model->coupling[axis]);
}

/* What a Neumann wall feeds into one of its points. */
POISSON_INLINE double model_wall_feed(const struct model *model, int side, struct point p) {
    return model_area(model, side / 2, p) * sample_at(&model->wall[side].data, p) /
           model->spacing[side / 2];
}

/* The fastest decay that a free point's row allows. Explicit steps are stable up to 2 over it. */
POISSON_INLINE double model_stiffness(const struct model *model, struct point p) {
    double faces = 0;
    for (int side = 0; side < 2 * model->layout.dimensions; side++) {
        const bool coupled =
            !model_on_wall(model, side, p) && model_is_free(model, point_toward(p, side));
        faces += (coupled ? 2 : 1) * model_face(model, side, p);
    }
    return (faces / model_volume(model, p) + sample_at(&model->reaction, p)) /
           sample_at(&model->capacity, p);
}

#endif
