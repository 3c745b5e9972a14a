/* Formulas: what they mean, what is refused, and what is compiled. */
#include <math.h>
#include <stdio.h>

#include "base/limits.h"
#include "formula/formulas.h"

static double evaluate(const char *text, double x, double y) {
    struct formula *formula = compile(text);
    const double value = formula_value(formula, (double[]){x, y, 5, 7});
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
                 {"2^x\u00b2", 512},
                 {"12/-x*y", 8},
                 {"x - y - 1", 4},
                 {"avg(x, y, z) + sum(x) + hypot(y)", 7},
                 {"x ? y > 0 ? 1 : 2 : 3", 2},
                 {"sqrt(y) ? 1 : 2", 1},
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
    for (int i = 0; i < LENGTH(cases); i++)
        if (!(fabs(evaluate(cases[i].text, 3, -2) - cases[i].value) <=
              0x1p-52 * fabs(cases[i].value)))
            fail_msg("%s is %.17g", cases[i].text, evaluate(cases[i].text, 3, -2));
    assert_true(isnan(evaluate("max(1, sqrt(y))", 3, -2)));
    assert_true(isnan(evaluate("x > 0 && sqrt(y)", 3, -2)));
}

static void assert_refused(const char *text, const char *cause) {
    struct error error;
    if (formula_compile(text, test_scope(), &error))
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
    for (int i = 0; i < LENGTH(cases); i++)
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
    memset(text, 'q', 2100);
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

/* Each second factor is read twice, far apart. */
static void more_terms_and_shared_parts_than_registers_still_add_up(void **state) {
    (void)state;
    for (int count = 1; count <= 40; count++) {
        char text[4000] = "0";
        for (int i = 0; i < 2 * count; i++)
            snprintf(text + strlen(text), sizeof text - strlen(text), "+abs(%d*x)*abs(x*y + %d)", i,
                     i % count);
        double sum = 0;
        for (int i = 0; i < 2 * count; i++)
            sum += i * abs(i % count - 2);
        assert_near(evaluate(text, -1, 2), sum, 0);
    }
}

static void long_chains_need_no_deep_stack(void **state) {
    (void)state;
    static const char *const links[] = {"x^", "--", "y?0:", "x?"};
    for (int i = 0; i < LENGTH(links); i++) {
        struct error error;
        struct draft draft;
        assert_true(draft_open(&draft, &error));
        for (int link = 0; link < 2400; link++)
            fputs(links[i], draft.stream);
        fputs("x", draft.stream);
        for (int link = 0; i == 3 && link < 2400; link++)
            fputs(":y", draft.stream);
        struct formula *formula = compile_draft(&draft);
        assert_near(formula_value(formula, (double[FORMULA_VARIABLES]){1}), 1, 0);
        formula_free(formula);
    }
}

static void each_point_computes_only_what_it_must(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int lifted, at_each_point;
    } cases[] = {{"exp(-100*((x - 0.5 - t)^2 + (y - 0.5)^2))", 5, 3},
                 {"sin(2*pi*x)*sin(2*pi*y)", 4, 1},
                 {"sin(x*y) + cos(x*y)", 0, 4},
                 {"sqrt(2) > 1 ? x*y : log(y)", 0, 1}};
    for (int i = 0; i < LENGTH(cases); i++) {
        struct formula *formula = compile(cases[i].text);
        const struct formula_program *program = formula_program(formula);
        assert_int_equal(program->lifted, cases[i].lifted);
        assert_int_equal(program->length - program->lifted, cases[i].at_each_point);
        formula_free(formula);
    }
}

/* Checkpoints hold such numbers, and compare them to the bit. */
static void formulas_without_variables_take_the_c_library(void **state) {
    (void)state;
    for (int i = 1; i < 300; i++) {
        char text[64];
        snprintf(text, sizeof text, "erf(%d/99) + tanh(%d/99)^1.5", i, i);
        assert_true(evaluate(text, 0, 0) == erf(i / 99.0) + pow(tanh(i / 99.0), 1.5));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_have_their_mathematical_values),
        cmocka_unit_test(slips_are_refused_with_their_cause),
        cmocka_unit_test(length_and_depth_are_limited),
        cmocka_unit_test(random_formulas_equal_their_direct_values),
        cmocka_unit_test(more_terms_and_shared_parts_than_registers_still_add_up),
        cmocka_unit_test(long_chains_need_no_deep_stack),
        cmocka_unit_test(each_point_computes_only_what_it_must),
        cmocka_unit_test(formulas_without_variables_take_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
