#include "formula/scope.h"

#include <stdlib.h>

#include "base/number.h"
#include "interpreter/table.h"
#include "scramble.h"

void scope_clear(struct formula_scope *scope) {
    free(scope->tables);
    *scope = (struct formula_scope){0};
}

void scope_drop_parameters(struct formula_scope *scope) {
    scope->count = scope->table_count;
}

void scope_add_parameter(struct formula_scope *scope, const char *name, double value) {
    scope->definitions[scope->count++] = (struct definition){name, .value = value};
}

static bool check_rows(const double *pairs, int rows, struct error *error) {
    if (rows == 0)
        return FAIL_INPUT(error, "the table has no rows; give at least one");
    for (int row = 1; row < rows; row++, pairs += 2) {
        if (pairs[2] <= pairs[0])
            return FAIL_INPUT(error, "the first column must rise, but row %d has %s after %s; %s",
                              row + 1, number_phrase(pairs[2]).text, number_phrase(pairs[0]).text,
                              pairs[2] < pairs[0]
                                  ? "sort the rows"
                                  : "keep one, and for jumps use interpolation = \"step\"");
        if (!isfinite(pairs[2] - pairs[0]) || !isfinite(pairs[3] - pairs[1]))
            return FAIL_INPUT(error,
                              "rows %d and %d differ by more than a double holds; use other units",
                              row, row + 1);
    }
    return true;
}

bool scope_add_table(struct formula_scope *scope, const char *name, bool steps, const double *pairs,
                     int rows, struct error *error) {
    if (!check_rows(pairs, rows, error))
        return false;
    const int64_t start = scope->table_length, length = start + TABLE_HEAD + 2 * (int64_t)rows;
    double *tables = realloc(scope->tables, (size_t)length * sizeof *tables);
    if (!tables)
        return FAIL_MACHINE(error, "out of memory for a table of %d rows; free some", rows);
    double *head = tables + start, *arguments = head + TABLE_HEAD, *values = arguments + rows;
    uint64_t hash = (uint64_t)rows;
    head[TABLE_LEAST] = HUGE_VAL;
    head[TABLE_GREATEST] = -HUGE_VAL;
    for (int row = 0; row < rows; row++, pairs += 2) {
        arguments[row] = pairs[0] + 0.0; /* One kind of zero. */
        values[row] = pairs[1] + 0.0;
        head[TABLE_LEAST] = fmin(head[TABLE_LEAST], values[row]);
        head[TABLE_GREATEST] = fmax(head[TABLE_GREATEST], values[row]);
        hash =
            scramble(scramble(hash ^ bits_of_double(arguments[row])) ^ bits_of_double(values[row]));
    }
    scope->tables = tables;
    scope->table_length = length;
    scope->table_hash = scramble(scope->table_hash ^ hash);
    scope->definitions[scope->table_count++] =
        (struct definition){name, 0, rows, steps, start, hash};
    scope->count = scope->table_count;
    return true;
}

const struct definition *scope_find(const struct formula_scope *scope, const char *text,
                                    size_t length) {
    for (int i = 0; i < scope->count; i++)
        if (same_word(text, length, scope->definitions[i].name))
            return &scope->definitions[i];
    return NULL;
}
