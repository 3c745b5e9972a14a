/* What is refused is bad input. What compiles has a value within its bounds, and can be separated.
 */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "formula/formula.h"
#include "fuzz/fuzz.h"
#include "interpreter/intervals.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    char *text = text_copy((const char *)data, size, &error);
    REQUIRE(text);
    static struct formula_scope scope;
    if (!scope.count) {
        const double rows[] = {-1, 2, 0, -3, 0.1, 0, 8, 1e300};
        REQUIRE(scope_add_table(&scope, "f", false, rows, 4, &error));
        REQUIRE(scope_add_table(&scope, "g", true, rows, 4, &error));
        scope_add_parameter(&scope, "a", 0.25);
    }
    struct formula *formula = formula_compile(text, NULL, &error);
    free(text);
    if (!formula || !formula_bind(formula, &scope, &(bool){false}, &error)) {
        REQUIRE(error.code == POISSON_ERROR_INPUT && is_utf8(error.message));
        formula_free(formula);
        return 0;
    }
    const double low[] = {-1.5, 0, 2, 7}, high[] = {0.25, 1e-3, 2, 9};
    const struct enclosure bounds = program_enclosure(formula_program(formula), low, high);
    for (int corner = 0; corner < 1 << FORMULA_VARIABLES; corner++) {
        double at[FORMULA_VARIABLES];
        for (int i = 0; i < FORMULA_VARIABLES; i++)
            at[i] = corner >> i & 1 ? high[i] : (low[i] + high[i]) / 2;
        const double value = formula_value(formula, at);
        REQUIRE(isnan(value) ? bounds.undefined : value >= bounds.low && value <= bounds.high);
    }
    struct formula_parts parts;
    REQUIRE(formula_separate(formula, &parts, &error));
    formula_parts_free(&parts);
    formula_free(formula);
    return 0;
}
