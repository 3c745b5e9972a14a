/* Whatever the front end passes, muparser must compile; whatever it refuses is bad input. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "formula/formula.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error error;
    char *text = text_copy((const char *)data, size, &error);
    REQUIRE(text);
    struct formula *formula = formula_compile(text, &error);
    free(text);
    if (!formula) {
        REQUIRE(error.code == POISSON_ERROR_INPUT && is_utf8(error.message));
        return 0;
    }
    const double x[] = {-1.5, 0, 2};
    double row[3];
    double alone = 0;
    REQUIRE(formula_row(formula, x, 3, 0.25, -3, 7, row));
    REQUIRE(formula_row(formula, &x[2], 1, 0.25, -3, 7, &alone));
    REQUIRE(alone == row[2] || (isnan(alone) && isnan(row[2])));
    formula_free(formula);
    return 0;
}
