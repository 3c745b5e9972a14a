/* Formulas for tests: given ones, and random ones that use every operation. */
#ifndef TESTS_FORMULA_FORMULAS_H
#define TESTS_FORMULA_FORMULAS_H

#include <stdlib.h>

#include "base/text.h"
#include "elementary/pair.h"
#include "formula/formula.h"
#include "formula/tokens.h"
#include "support/support.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define RANDOM_ITEM(seed, array) ((array)[random_integer(seed, 0, LENGTH(array) - 1)])

/* The tables `ramp` and `stairs` of five rows, `noise` and `bars` of 500, and the parameter `half`.
 */
static inline const struct formula_scope *test_scope(void) {
    static const double few[] = {-2, 1, -0.5, -3, 1.25, 0, 1.5, 0, 2.5, 4};
    static struct formula_scope scope;
    if (scope.count)
        return &scope;
    struct error error;
    double many[500][2];
    uint64_t seed = 1;
    for (int row = 0; row < LENGTH(many); row++) {
        many[row][0] = (row + random_real(&seed, 0, 0.9)) / 100 - 2.5;
        many[row][1] = random_real(&seed, -2, 2);
    }
    assert_true(scope_add_table(&scope, "ramp", false, few, LENGTH(few) / 2, &error));
    assert_true(scope_add_table(&scope, "stairs", true, few, LENGTH(few) / 2, &error));
    assert_true(scope_add_table(&scope, "noise", false, (double *)many, LENGTH(many), &error));
    assert_true(scope_add_table(&scope, "bars", true, (double *)many, LENGTH(many), &error));
    scope_add_parameter(&scope, "half", 0.5);
    return &scope;
}

static inline struct formula *compile(const char *text) {
    struct error error;
    struct formula *formula = formula_compile(text, test_scope(), &error);
    if (!formula)
        fail_msg("%s", error.message);
    return formula;
}

/* Processors differ in the bits of a NaN. */
static inline bool same_bits(double a, double b) {
    return bits_of_double(a) == bits_of_double(b) || (isnan(a) && isnan(b));
}

static inline const struct lexeme *random_function(uint64_t *seed) {
    int count = 0;
    while (formula_words[count].text)
        count++;
    const struct lexeme *word;
    do
        word = &formula_words[random_integer(seed, 0, count - 1)];
    while (word->kind != TOKEN_FUNCTION);
    return word;
}

static inline void print_random_formula(FILE *out, uint64_t *seed, int depth) {
    static const char *const leaves[] = {"x", "y", "z", "t", "x",    "y",     "0",
                                         "1", "2", "3", "4", "half", "1e300", "(-1)"};
    static const char *const forms[] = {"(#+#)",   "(#-#)",     "(#*#)",    "(#/#)",  "(#+#)",
                                        "(#*#)",   "(-#)",      "(#^#)",    "(#<#)",  "(#>=#)",
                                        "(#==#)",  "(#!=#)",    "(#&&#)",   "(#||#)", "(#?#:#)",
                                        "ramp(#)", "stairs(#)", "noise(#)", "bars(#)"};
    const int choice = depth ? random_integer(seed, 0, 9) : 0;
    if (choice == 0) {
        fputs(RANDOM_ITEM(seed, leaves), out);
        return;
    }
    const struct lexeme *function = choice < 5 ? random_function(seed) : NULL;
    const char *form = !function                  ? RANDOM_ITEM(seed, forms)
                       : function->arguments == 1 ? "(#)"
                                                  : "(#,#)";
    fputs(function ? function->text : "", out);
    for (; *form; form++)
        if (*form == '#')
            print_random_formula(out, seed, depth - 1);
        else
            fputc(*form, out);
}

static inline struct formula *compile_draft(struct draft *draft) {
    struct error error;
    char *text = draft_close(draft, &error);
    assert_non_null(text);
    struct formula *formula = compile(text);
    free(text);
    return formula;
}

/* Lists that end with NULL. Each # in a form stands for a smaller formula. */
struct grammar {
    const char *const *leaves, *const *forms;
};

static inline void print_from(FILE *out, const struct grammar *grammar, uint64_t *seed, int depth) {
    const char *const *choices = depth ? grammar->forms : grammar->leaves;
    int count = 0;
    while (choices[count])
        count++;
    for (const char *c = choices[random_integer(seed, 0, count - 1)]; c && *c; c++)
        if (*c == '#')
            print_from(out, grammar, seed, random_integer(seed, 0, depth - 1));
        else
            fputc(*c, out);
}

/* Without a grammar, it may use every operation. */
static inline struct formula *random_formula(const struct grammar *grammar, uint64_t *seed,
                                             int depth) {
    struct error error;
    struct draft draft;
    assert_true(draft_open(&draft, &error));
    if (grammar)
        print_from(draft.stream, grammar, seed, depth);
    else
        print_random_formula(draft.stream, seed, depth);
    return compile_draft(&draft);
}

#endif
