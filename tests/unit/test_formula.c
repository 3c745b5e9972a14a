/* Formulas: what they mean, what is refused, and evaluation from many threads. */
#include <math.h>
#include <stdio.h>

#include "base/limits.h"
#include "unit/settings_support.h"

static struct formula *compile(const char *text) {
    struct error error;
    struct formula *formula = formula_compile(text, &error);
    if (!formula)
        fail_msg("%s", error.message);
    return formula;
}

static double evaluate(const char *text, double x, double y) {
    struct formula *formula = compile(text);
    double value = 0;
    assert_true(formula_row(formula, &x, 1, y, 5, 7, &value));
    formula_free(formula);
    return value;
}

static void spellings_have_their_mathematical_values(void **state) {
    (void)state;
    const struct {
        const char *text;
        double value; /* At x = 3, y = -2, z = 5, t = 7. */
    } cases[] = {{"pi", M_PI},
                 {"_pi", M_PI},
                 {"2*\u03c0", 2 * M_PI},
                 {"e", M_E},
                 {"x**2", 9},
                 {"-x^2", -9},
                 {"-2^2", -4},
                 {"2^3^2", 512},
                 {"-(x + 1)^2", -16},
                 {"2^(x)**2", 512},
                 {"2^-(y)^2", 0.0625},
                 {"(x)^2^3", 6561},
                 {"(y)^20/(y)^2", 262144},
                 {"-max(x, y)^2", -9},
                 {"2^-x", 0.125},
                 {"2^-x*8", 1},
                 {"x\u00b2 + y\u00b3", 1},
                 {"pow(x, 2)", 9},
                 {"floor(-x/2)", -2},
                 {"ceil(x/2)", 2},
                 {"erf(1)", 0.8427007929497149},
                 {"hypot(x, 4)", 5},
                 {"hypot(2, x, 6)", 7},
                 {"Sin (PI/2)", 1},
                 {"log(e)", 1},
                 {"mod(y, x)", 1},
                 {"1d-1*x", 0.1 * 3},
                 {".5 + 5.", 5.5},
                 {"010", 10},
                 {"x - -y", 1},
                 {"x*--+y", -6},
                 {"\u2212x\u00a0\u00d7 2", -6},
                 {"0 < x && x < 2", 0},
                 {"0.5 && 0.5", 1},
                 {"0 || 0.5", 1},
                 {"x > 2 and y \u2264 0", 1},
                 {"1 || 0 && 0", 1},
                 {"x == 3 ? z : t", 5},
                 {"x < 0 ? 1 : x < 4 ? 2 : 3", 2},
                 {"min(x, y, z) + max(x, t)", 5},
                 {"(x < 4) < 1", 0},
                 {"x > 5 ? log(y) : 1", 1},
                 {"sin(x)", 0.1411200080598672},
                 {"abs(y)*abs(x)*abs(t)", 42}};
    for (size_t i = 0; i < COUNT(cases); i++)
        if (!(fabs(evaluate(cases[i].text, 3, -2) - cases[i].value) <=
              0x1p-52 * fabs(cases[i].value)))
            fail_msg("%s is %.17g", cases[i].text, evaluate(cases[i].text, 3, -2));
    assert_true(isnan(evaluate("max(1, sqrt(y))", 3, -2)));
    assert_true(isnan(evaluate("x > 0 && sqrt(y)", 3, -2)));
}

static void assert_refused(const char *text, const char *cause) {
    struct error error;
    if (formula_compile(text, &error))
        fail_msg("%s is accepted", text);
    assert_int_equal(error.code, POISSON_ERROR_INPUT);
    assert_contains(error.message, cause);
}

static void slips_are_refused_with_their_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"0,5*x", "character 2: a comma in a number"},
                                           {"sin(0,5)", "decimal point"},
                                           {"x, y", "one value"},
                                           {"x=0.5?1:0", "write =="},
                                           {"0<x<2", "do not chain"},
                                           {"0 < -x + 1 <= 2", "do not chain"},
                                           {"2x", "write * to multiply"},
                                           {"(x)(y)", "operator is missing"},
                                           {"sin x", "in brackets"},
                                           {"sin(x", "never closed"},
                                           {"x)", "closes nothing"},
                                           {"sni(x)", "did you mean `sin`"},
                                           {"r^2", "`r` is unknown"},
                                           {"5*T", "`T` is unknown"},
                                           {"pow(x)", "two arguments"},
                                           {"pow(x, y, z)", "two arguments"},
                                           {"min()", "value is missing"},
                                           {"x +", "ends where"},
                                           {"", "ends where"},
                                           {"x ? 1", "has no `:`"},
                                           {"x : 1", "follows no `?`"},
                                           {"(x ? 1) : 2", "has no `:`"},
                                           {"1e999*x", "does not fit"},
                                           {"1e-999", "does not fit"},
                                           {"nan", "not finite"},
                                           {"x % 2", "mod(a, b)"},
                                           {"x\u00b2\u00b3", "ambiguous"},
                                           {"x # y", "no meaning"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void length_and_depth_are_limited(void **state) {
    (void)state;
    static char text[LIMIT_FORMULA_BYTES + 2];
    for (int i = 0; i < LIMIT_FORMULA_BYTES; i++)
        text[i] = i % 2 ? '+' : 'x';
    assert_refused(text, "ends where");
    text[LIMIT_FORMULA_BYTES - 1] = ' ';
    assert_near(evaluate(text, 2, 0), LIMIT_FORMULA_BYTES, 0);
    text[LIMIT_FORMULA_BYTES] = ' ';
    assert_refused(text, "the limit is 10000");
    memset(text, 'q', 2100); /* This overflows muparser's own message. */
    text[2100] = '\0';
    assert_refused(text, "is unknown");
    memset(text, '(', 2100);
    assert_refused(text, "limit of 100");
}

enum level { CHOICE, OR, AND, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM };

/* A random formula, with as few brackets as its meaning allows, and its value. The numbers are
 * small and binary, so that no order of evaluation rounds. */
struct term {
    char text[2000];
    enum level level;
    double value;
};

static const char *bracketed(struct term *term, enum level least) {
    if (term->level < least) {
        const size_t length = strlen(term->text);
        memmove(term->text + 1, term->text, length);
        term->text[0] = '(';
        memcpy(term->text + 1 + length, ")", 2);
    }
    return term->text;
}

__attribute__((format(printf, 3, 4))) static struct term make(enum level level, double value,
                                                              const char *format, ...) {
    struct term term = {.level = level, .value = value};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(term.text, sizeof term.text, format, arguments);
    va_end(arguments);
    return term;
}

static struct term infix(struct term *a, const char *symbol, struct term *b, enum level level,
                         double value) {
    return make(level, value, "%s %s %s", bracketed(a, level + (level == COMPARISON)), symbol,
                bracketed(b, level + 1));
}

static struct term random_term(uint64_t *seed, int depth, double x, double y) {
    const int choice = random_integer(seed, 0, depth ? 16 : 2);
    const int number = random_integer(seed, 0, 6);
    if (choice < 2)
        return make(ATOM, choice ? y : x, choice ? "y" : "x");
    if (choice == 2)
        return make(ATOM, number / 2.0, "%d.%d", number / 2, number % 2 * 5);
    struct term a = random_term(seed, depth - 1, x, y);
    struct term b = random_term(seed, depth - 1, x, y);
    switch (choice) {
    case 3:
        return infix(&a, "+", &b, SUM, a.value + b.value);
    case 4:
        return infix(&a, "-", &b, SUM, a.value - b.value);
    case 5:
        return infix(&a, "*", &b, PRODUCT, a.value * b.value);
    case 6:
        return make(PRODUCT, a.value / 2, "%s/2", bracketed(&a, PRODUCT));
    case 7:
        return make(SIGN, -a.value, "-%s", bracketed(&a, SIGN));
    case 8:
        return make(POWER, a.value * a.value, "%s^2", bracketed(&a, ATOM));
    case 9:
        return infix(&a, "<", &b, COMPARISON, a.value < b.value);
    case 10:
        return infix(&a, "!=", &b, COMPARISON, a.value != b.value);
    case 11:
        return infix(&a, "&&", &b, AND, a.value != 0 && b.value != 0);
    case 12:
        return infix(&a, "||", &b, OR, a.value != 0 || b.value != 0);
    case 13:
        return make(ATOM, fabs(a.value), "abs(%s)", a.text);
    case 14:
        return make(ATOM, fmax(a.value, b.value), "max(%s, %s)", a.text, b.text);
    case 15:
        return make(CHOICE, a.value != 0 ? b.value : x, "%s ? %s : x", bracketed(&a, OR), b.text);
    default:
        return make(CHOICE, a.value != 0 ? 2 : b.value, "%s ? 2 : %s", bracketed(&a, OR), b.text);
    }
}

static void random_formulas_equal_their_direct_values(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        const double x = random_integer(&seed, -4, 4) / 2.0;
        const double y = random_integer(&seed, -4, 4) / 2.0;
        const struct term term = random_term(&seed, 4, x, y);
        if (evaluate(term.text, x, y) != term.value)
            fail_msg("%s at (%g, %g) is %g, not %g", term.text, x, y, evaluate(term.text, x, y),
                     term.value);
    }
}

static void threads_share_a_formula_over_changing_rows(void **state) {
    (void)state;
    enum { WIDTH = 37 };
    struct formula *formula = compile("sin(x)*cos(y) + exp(x*y)*sqrt(t)");
    assert_int_equal(formula_uses(formula), FORMULA_X | FORMULA_Y | FORMULA_T);
    int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
    for (int row = 0; row < 400; row++) {
        const int count = WIDTH - row / 8 % 3;
        const double y = row / 400.0;
        double x[WIDTH];
        double values[WIDTH];
        for (int i = 0; i < count; i++)
            x[i] = 0.1 * i + (row % 8 > 3);
        wrong += !formula_row(formula, x, (size_t)count, y, 0, 4, values);
        for (int i = 0; i < count; i++)
            wrong += values[i] != sin(x[i]) * cos(y) + exp(x[i] * y) * 2;
    }
    assert_int_equal(wrong, 0);
    formula_free(formula);
}

static void more_terms_than_are_cached_still_add_up(void **state) {
    (void)state;
    char text[2000] = "0";
    for (int i = 1; i <= 40; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "+abs(%d*x)*abs(y)", i);
    assert_near(evaluate(text, -1, 2), 40 * 41, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_have_their_mathematical_values),
        cmocka_unit_test(slips_are_refused_with_their_cause),
        cmocka_unit_test(length_and_depth_are_limited),
        cmocka_unit_test(random_formulas_equal_their_direct_values),
        cmocka_unit_test(threads_share_a_formula_over_changing_rows),
        cmocka_unit_test(more_terms_than_are_cached_still_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
