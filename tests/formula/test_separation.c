/* Formulas as a fixed field times a function of t, plus a fixed field. */
#include "formula/formulas.h"

/* Returns whether the formula has such parts. They must then give its finite values. */
static bool check_parts(const struct formula *formula, uint64_t *seed, bool *has_rest) {
    struct error error;
    struct formula_parts parts;
    assert_true(formula_separate(formula, &parts, &error));
    *has_rest = parts.rest != NULL;
    if (!parts.shape)
        return false;
    assert_int_equal(formula_uses(parts.shape) & FORMULA_T, 0);
    assert_int_equal(formula_uses(parts.amplitude) & FORMULA_SPACE, 0);
    assert_int_equal(parts.rest ? formula_uses(parts.rest) & FORMULA_T : 0, 0);
    for (int sample = 0; sample < 20; sample++) {
        double at[FORMULA_VARIABLES];
        for (int i = 0; i < FORMULA_VARIABLES; i++)
            at[i] = random_real(seed, -2, 2);
        const double moving = formula_value(parts.shape, at) * formula_value(parts.amplitude, at);
        const double rest = parts.rest ? formula_value(parts.rest, at) : 0;
        const double whole = formula_value(formula, at);
        if (!(fabs(moving + rest - whole) <= 1e-11 * (1 + fabs(moving) + fabs(rest))))
            fail_msg("%s is %g, but its parts give %g", formula_text(formula), whole,
                     moving + rest);
    }
    formula_parts_free(&parts);
    return true;
}

static void the_usual_forms_are_found(void **state) {
    (void)state;
    enum form { NONE, PRODUCT, WITH_REST };
    static const struct {
        const char *text;
        enum form form;
    } cases[] = {{"sin(t)", PRODUCT},
                 {"sin(pi*x)*sin(pi*y)*exp(-t)", PRODUCT},
                 {"-2*x*t*y/(1 + t^2)/(3 + z)", PRODUCT},
                 {"x*sin(t) + sin(t)*y", PRODUCT},
                 {"x*y*t - cos(t)*(x*y)", PRODUCT},
                 {"(x*t)^2", PRODUCT},
                 {"noise(t)*stairs(x)*(hypot(x, y) < half)", PRODUCT},
                 {"x > 0 ? log(x)*t : 0", PRODUCT},
                 {"t < 1 ? x*y : 0", PRODUCT},
                 {"t < 1 ? 0 : x*y", PRODUCT},
                 {"t < 1 ? x*t : x", PRODUCT},
                 {"x < 0.5 && t < 1 && y > 0 ? 5*sin(t) : 0", PRODUCT},
                 {"20 + x*sin(t)", WITH_REST},
                 {"y*(x - t)", WITH_REST},
                 {"x < 0 ? t : y", WITH_REST},
                 {"sin(x - t)", NONE},
                 {"x*t + y*t^2", NONE},
                 {"(x + t)*t", NONE},
                 {"1/(x + t)", NONE},
                 {"x < t ? 1 : 0", NONE},
                 {"t < 1 ? x : y", NONE}};
    uint64_t seed = 1;
    for (int i = 0; i < LENGTH(cases); i++) {
        struct formula *formula = compile(cases[i].text);
        bool has_rest;
        const bool found = check_parts(formula, &seed, &has_rest);
        if ((found ? has_rest ? WITH_REST : PRODUCT : NONE) != cases[i].form)
            fail_msg("%s has another form", cases[i].text);
        formula_free(formula);
    }
}

static const char *const leaves[] = {"x", "y", "t",     "sin(t)", "0",
                                     "1", "3", "(t<0)", "(x<0)",  NULL};
static const char *const forms[] = {"(#+#)",   "(#-#)",   "(#*#)",  "(#*#)", "(#/x)",
                                    "(#/t)",   "(-#)",    "abs(#)", "(#^2)", "(#&&#)",
                                    "(#?#:#)", "(#?#:0)", NULL};

static void parts_of_random_formulas_add_up(void **state) {
    (void)state;
    uint64_t seed = 2;
    int found = 0;
    for (int trial = 0; trial < 5000; trial++) {
        struct formula *formula = random_formula(&(struct grammar){leaves, forms}, &seed, 4);
        bool has_rest;
        found += check_parts(formula, &seed, &has_rest) && formula_uses(formula) > FORMULA_T;
        formula_free(formula);
    }
    assert_true(found > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_forms_are_found),
        cmocka_unit_test(parts_of_random_formulas_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
