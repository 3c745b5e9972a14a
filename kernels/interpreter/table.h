/* A function of one variable, given by rows. It keeps its end values beyond them.
 *
 * In memory, a table is its least and its greatest value, its rising arguments, and its values.
 */
#ifndef KERNELS_INTERPRETER_TABLE_H
#define KERNELS_INTERPRETER_TABLE_H

#include "elementary/pair.h"

enum { TABLE_LEAST, TABLE_GREATEST, TABLE_HEAD };

struct table_rows {
    const double *head, *arguments, *values;
    int count;
};

/* From the last two operands of an instruction. */
POISSON_INLINE struct table_rows table_rows_at(const double *tables, double start, double count) {
    const double *head = tables + (int64_t)start;
    const struct table_rows rows = {head, head + TABLE_HEAD, head + TABLE_HEAD + (int)count,
                                    (int)count};
    return rows;
}

/* The last row at or below x, or else the first. */
POISSON_INLINE int table_row_below(struct table_rows rows, double x) {
    int row = 0;
    for (int span = rows.count; span > 1; span -= span / 2)
        row += rows.arguments[row + span / 2] <= x ? span / 2 : 0;
    return row;
}

POISSON_INLINE double table_step(struct table_rows rows, double x) {
    return isnan(x) ? x : rows.values[table_row_below(rows, x)];
}

/* Rounding takes it neither out of the range of two rows, nor against their direction. */
POISSON_INLINE double table_linear(struct table_rows rows, double x) {
    const int row = table_row_below(rows, x);
    const double *at = rows.arguments + row, *value = rows.values + row;
    if (row == rows.count - 1 || !(x > at[0]))
        return isnan(x) ? x : value[0];
    const double between = fma((x - at[0]) / (at[1] - at[0]), value[1] - value[0], value[0]);
    return clamped(between, fmin(value[0], value[1]), fmax(value[0], value[1]));
}

#endif
