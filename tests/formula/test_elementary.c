/* The elementary functions against those of the C library in long double. */
#include <float.h>

#include "formula/formulas.h"

enum { SAMPLES = 20000 };

static const double special_values[] = {
    0,
    DBL_TRUE_MIN,
    1e-310,
    DBL_MIN,
    1e-200,
    0x1p-54,
    0.5 - 0x1p-54,
    0.5,
    1 - 0x1p-53,
    1,
    1 + 0x1p-52,
    1.5,
    2,
    2.5,
    3,
    8,
    26.5,
    27.2,
    709.78,
    710.47,
    745.1,
    746,
    0x1p30,
    0x1p52 + 1,
    0x1p53,
    1e22,
    1e200,
    DBL_MAX,
    INFINITY,
    NAN,
    M_PI_2,
    M_PI,
    0x1.6ac5b262ca1ffp849 /* Very near a multiple of pi / 2. */};

/* The special values with both signs, and then numbers of every size. */
static double argument(uint64_t *seed, int index) {
    if (index < 2 * LENGTH(special_values))
        return index % 2 ? -special_values[index / 2] : special_values[index / 2];
    const double fraction = random_real(seed, -1, 1);
    switch (random_integer(seed, 0, 5)) {
    case 0:
        return double_of_bits(random_word(seed));
    case 1:
        return ldexp(fraction, random_integer(seed, -60, 60));
    case 2:
        return 1 + ldexp(fraction, random_integer(seed, -53, 0));
    case 3:
        return M_PI_2 * rint(ldexp(fraction, random_integer(seed, 1, 40)));
    default:
        return ldexp(fraction, random_integer(seed, 0, 10));
    }
}

/* In units of the last place of `size`. A zero, an infinity or a NaN must be the very same. */
static double error_of(double value, long double exact, double size) {
    if (exact == 0 || !isfinite((double)exact) || !isfinite(value))
        return same_bits(value, (double)exact) ? 0 : INFINITY;
    return (double)(fabsl(value - exact) / ldexpl(1, ilogb(fmax(size, DBL_MIN)) - 52));
}

static void check(const char *text, double x, double y, double error, double most) {
    if (!(error <= most))
        fail_msg("%s at (%a, %a) is off by %.3f in the last place", text, x, y, error);
}

static void functions_of_one_argument_are_accurate(void **state) {
    (void)state;
    static const struct {
        const char *text;
        long double (*exact)(long double);
        double most;
    } cases[] = {{"exp(x)", expl, 1},     {"expm1(x)", expm1l, 1}, {"log(x)", logl, 1},
                 {"log2(x)", log2l, 1},   {"log10(x)", log10l, 1}, {"log1p(x)", log1pl, 1},
                 {"sinh(x)", sinhl, 1},   {"cosh(x)", coshl, 1},   {"tanh(x)", tanhl, 1},
                 {"asinh(x)", asinhl, 1}, {"acosh(x)", acoshl, 1}, {"atanh(x)", atanhl, 1},
                 {"sin(x)", sinl, 1},     {"cos(x)", cosl, 1},     {"tan(x)", tanl, 1},
                 {"asin(x)", asinl, 1},   {"acos(x)", acosl, 1},   {"atan(x)", atanl, 1},
                 {"cbrt(x)", cbrtl, 1},   {"erf(x)", erfl, 2},     {"erfc(x)", erfcl, 2},
                 {"round(x)", roundl, 0}};
    for (int i = 0; i < LENGTH(cases); i++) {
        struct formula *formula = compile(cases[i].text);
        uint64_t seed = 1;
        for (int sample = 0; sample < SAMPLES; sample++) {
            const double x = argument(&seed, sample);
            const double value = formula_value(formula, (double[FORMULA_VARIABLES]){x});
            check(cases[i].text, x, 0, error_of(value, cases[i].exact(x), fabs(value)),
                  cases[i].most);
        }
        formula_free(formula);
    }
}

static void functions_of_two_arguments_are_accurate(void **state) {
    (void)state;
    static const struct {
        const char *text;
        long double (*exact)(long double, long double);
    } cases[] = {{"x^y", powl}, {"hypot(x, y)", hypotl}, {"atan2(x, y)", atan2l}};
    const int specials = 2 * LENGTH(special_values);
    for (int i = 0; i < LENGTH(cases); i++) {
        struct formula *formula = compile(cases[i].text);
        uint64_t seed = 2;
        for (int sample = 0; sample < 4 * SAMPLES; sample++) {
            const double x = argument(&seed, sample / specials);
            double y = argument(&seed, sample < SAMPLES ? sample % specials : specials);
            if (sample > 3 * SAMPLES) /* The powers of all sizes. */
                y = random_real(&seed, -745, 710) / log(fabs(x));
            const double value = formula_value(formula, (double[FORMULA_VARIABLES]){x, y});
            /* Quiet NaNs alone: C leaves the others open. */
            const long double exact = cases[i].exact(isnan(x) ? NAN : x, isnan(y) ? NAN : y);
            check(cases[i].text, x, y, error_of(value, exact, fabs(value)), 1);
        }
        formula_free(formula);
    }
}

static void bessel_functions_are_accurate_against_their_amplitude(void **state) {
    (void)state;
    for (int order = 0; order < 2; order++) {
        struct formula *formula = compile(order ? "j1(x)" : "j0(x)");
        uint64_t seed = 3;
        for (int sample = 0; sample < SAMPLES; sample++) {
            const double x = argument(&seed, sample);
            const double value = formula_value(formula, (double[FORMULA_VARIABLES]){x});
            const double amplitude = fabs(x) < 2 ? fabs(value) : sqrt(M_2_PI) / sqrt(fabs(x));
            const long double exact = order ? j1l(x) : j0l(x);
            check(formula_text(formula), x, 0,
                  isinf(x) ? fabs(value) : error_of(value, exact, amplitude), 3);
        }
        formula_free(formula);
    }
}

static void results_that_a_double_holds_are_exact(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int least, most;
    } cases[] = {{"log2(2^x)", -1074, 1023},     {"log10(10^x)", -300, 300},
                 {"cbrt(x*x*x)", -2000, 2000},   {"(x*x)^0.5", 0, 2000},
                 {"hypot(3*x, 4*x)/5", 0, 2000}, {"x^5/(x*x*x*x)", 1, 1500},
                 {"log(exp(x))", -1, 1},         {"sin(x*pi/2)", -1, 1}};
    for (int i = 0; i < LENGTH(cases); i++) {
        struct formula *formula = compile(cases[i].text);
        for (int x = cases[i].least; x <= cases[i].most; x++)
            if (formula_value(formula, (double[FORMULA_VARIABLES]){x}) != x)
                fail_msg("%s is not %d there", cases[i].text, x);
        formula_free(formula);
    }
}

int main(void) {
    if (LDBL_MANT_DIG <= DBL_MANT_DIG) {
        puts("SKIP: long double is no more precise than double here");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_of_one_argument_are_accurate),
        cmocka_unit_test(functions_of_two_arguments_are_accurate),
        cmocka_unit_test(bessel_functions_are_accurate_against_their_amplitude),
        cmocka_unit_test(results_that_a_double_holds_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
