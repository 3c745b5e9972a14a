/* b on patches, for steps that the host does not wait for. */
#ifndef KERNELS_OPERATIONS_SOURCE_TABLE_H
#define KERNELS_OPERATIONS_SOURCE_TABLE_H

#include "interpreter/sample.h"
#include "interpreter/values.h"
#include "operations/box_list.h"
#include "operations/lowering.h"

/* Along x the box has the numbers of the patches' points, and along y the steps. */
struct tabulate_source_args {
    const struct lower_source_args *steps; /* In the back end's memory. */
    struct box_list patches;
    struct view source[MOST_LISTED_BOXES];
    struct array table;
};

POISSON_INLINE void tabulate_source_point(const struct tabulate_source_args *a, int x, int y,
                                          int z) {
    (void)z;
    const struct listed_point listed = box_list_point(&a->patches, x);
    const struct point p = point_at(listed.x, listed.y, listed.z);
    double terms[SOURCE_TERMS] = {0}, b = 0;
    lowered_source(&a->steps[y], &a->source[listed.box], p, terms, &b);
    array_set(a->table, (int64_t)y * box_list_points(&a->patches) + x, b);
}

FOR_EACH_POINT(tabulate_source)

/* b at the points of some patches, from a formula. The items are their numbers. It follows the
 * formula's samples of the whole grid, and works while those are taken. */
struct lower_formula_args {
    struct lower_source_args lowering;
    struct sample_formula_args formula; /* But for `to`. */
    struct box_list patches;
};

POISSON_INLINE void lower_formula_item(const struct lower_formula_args *a, int number) {
    const struct listed_point listed = box_list_point(&a->patches, number);
    const struct point p = point_at(listed.x, listed.y, listed.z);
    const struct view *position = a->formula.position;
    const double at[FORMULA_VARIABLES] = {sample_at(&position[0], p), sample_at(&position[1], p),
                                          sample_at(&position[2], p), a->formula.time};
    const struct view source = {
        {NULL, POISSON_FLOAT64}, 0, {0, 0, 0}, program_value(&a->formula.program, at)};
    double terms[SOURCE_TERMS] = {0}, b;
    const bool is_unknown = lowered_source(&a->lowering, &source, p, terms, &b);
    await_earlier_kernels();
    if (is_unknown)
        array_set(a->lowering.b, fv_offset(&a->lowering.fv, p), b);
    if (terms[SOURCE_OVERFLOWS] != 0 || !(terms[SOURCE_GROSS] <= a->formula.guard.most))
        guard_trip(&a->formula.guard);
}

EARLY_FOR_EACH_ITEM(lower_formula)

#endif
