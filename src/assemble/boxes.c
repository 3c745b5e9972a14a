#include "assemble/boxes.h"

#include <fenv.h>
#include <string.h>

#include "cpu/team.h"

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

poisson_box box_intersection(poisson_box a, poisson_box b) {
    for (int axis = 0; axis < 3; axis++) {
        a.lo[axis] = a.lo[axis] > b.lo[axis] ? a.lo[axis] : b.lo[axis];
        a.hi[axis] = (int)smaller(a.hi[axis], b.hi[axis]);
    }
    return box_points(a) ? a : (poisson_box){{0}, {0}};
}

poisson_box box_moved(poisson_box box, const int by[3], int sign) {
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += sign * by[axis];
        box.hi[axis] += sign * by[axis];
    }
    return box;
}

bool next_chunk(poisson_box box, int64_t capacity, poisson_box *chunk) {
    if (!box_points(box))
        return false;
    poisson_box next = box;
    if (box_points(*chunk)) {
        const bool plane_done = chunk->hi[1] == box.hi[1];
        next.lo[1] = plane_done ? box.lo[1] : chunk->hi[1];
        next.lo[2] = plane_done ? chunk->hi[2] : chunk->lo[2];
    }
    const int64_t rows = capacity / (box.hi[0] - box.lo[0]), plane = box.hi[1] - box.lo[1];
    next.hi[1] = (int)smaller(box.hi[1], next.lo[1] + rows);
    next.hi[2] = (int)smaller(box.hi[2], next.lo[2] + (rows > plane ? rows / plane : 1));
    *chunk = next;
    return next.lo[2] < box.hi[2];
}

struct view view_strided(struct array values, poisson_box box, const int64_t stride[3]) {
    struct view view = {.values = values, .stride = {stride[0], stride[1], stride[2]}};
    view.start = -view_offset(&view, box.lo[0], box.lo[1], box.lo[2]);
    return view;
}

struct view view_packed(double *values, poisson_box box) {
    int64_t stride[3], length = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int extent = box.hi[axis] - box.lo[axis];
        stride[axis] = extent > 1 ? length : 0;
        length *= extent;
    }
    return view_strided((struct array){values, POISSON_FLOAT64}, box, stride);
}

struct view view_of_level(struct array array, const poisson_layout *layout) {
    return view_strided(array, layout_box(layout), layout->stride);
}

static char *address_in(const struct view *view, int x, int y, int z) {
    const int64_t bytes = (int64_t)precision_bytes(view->values.precision);
    return (char *)view->values.origin + view_offset(view, x, y, z) * bytes;
}

static void copy_row(struct view from, struct view to, poisson_box box, int y, int z) {
    if (from.stride[0] == 1 && to.stride[0] == 1 && from.values.precision == to.values.precision)
        memcpy(address_in(&to, box.lo[0], y, z), address_in(&from, box.lo[0], y, z),
               (size_t)(box.hi[0] - box.lo[0]) * precision_bytes(to.values.precision));
    else
        for (int x = box.lo[0]; x < box.hi[0]; x++)
            view_set(&to, x, y, z, view_get(&from, x, y, z));
}

void host_copy(int threads, poisson_box box, const struct view *from, const struct view *to) {
    const int64_t plane = box.hi[1] - box.lo[1];
    const int64_t rows = box_points(box) ? plane * (box.hi[2] - box.lo[2]) : 0;
    (void)threads; /* Unused without OpenMP. */
#pragma omp parallel num_threads(team_size(threads, box_points(box)))
    {
        fenv_t callers_mode;
        fegetenv(&callers_mode);
        fesetenv(FE_DFL_ENV);
#pragma omp for schedule(static) nowait
        for (int64_t row = 0; row < rows; row++)
            copy_row(*from, *to, box, box.lo[1] + (int)(row % plane),
                     box.lo[2] + (int)(row / plane));
        fesetenv(&callers_mode);
    }
}
