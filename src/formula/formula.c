/* Evaluation by muparser. Calls that depend on x alone are computed once for all rows, and those
 * without x once for each row, so sin(pi*x)*sin(pi*y) costs one multiplication at each point. */
#include "formula/formula.h"

#include <math.h>
#include <muParserDLL.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formula/syntax.h"

enum part { PART_POINT, PART_COLUMN, PART_ROW, PART_COUNT };
enum { MOST_TERMS = 16 }; /* Of each part. It bounds the memory that the columns take. */

#define SQUARED "{squared}" /* A postfix operator. */

/* A muparser handle is for one thread at a time, so each caller borrows a set of them. */
struct evaluator {
    muParserHandle_t parsers[PART_COUNT];
    double x, y, z, t;
    double terms[PART_COUNT][MOST_TERMS];
    double *columns; /* The x of `width` points, then the column terms of each. */
    size_t width, capacity;
    struct evaluator *next;
};

struct pool {
    pthread_mutex_t lock;
    struct evaluator *idle;
};

struct formula {
    char *text;
    unsigned uses;
    char *expressions[PART_COUNT]; /* The point's names the terms that the other two list. */
    int term_counts[PART_COUNT];
    struct pool *pool;
};

static struct phrase term_name(enum part part, int index) {
    struct phrase name;
    snprintf(name.text, sizeof name.text, "%c%d", part == PART_COLUMN ? 'c' : 'r', index);
    return name;
}

static void print_token(FILE *stream, const struct token *token) {
    if (token->spelling)
        fputs(token->spelling, stream);
    else
        for (size_t i = 0; i < token->length; i++)
            fputc(fold(token->at[i]) == 'd' ? 'e' : token->at[i], stream);
}

static bool is_power(const struct token *token) {
    return token->kind != TOKEN_END && (*token->at == '^' || strncmp(token->at, "**", 2) == 0);
}

/* muparser calls pow() for `(x - 1)^2`, which costs more than all the rest of a usual formula. */
static bool is_squared(const struct token *token) {
    return *token->at == ')' && is_power(token + 1) && token[2].length == 1 &&
           *token[2].at == '2' && !is_power(token + 3);
}

static enum part part_for(const struct token *token) {
    if (token->kind != TOKEN_FUNCTION || token->uses == 0)
        return PART_POINT;
    if (token->uses == FORMULA_X)
        return PART_COLUMN;
    return token->uses & FORMULA_X ? PART_POINT : PART_ROW;
}

static char *print_part(struct formula *formula, const struct token *tokens, enum part wanted,
                        struct error *error) {
    struct draft draft;
    if (!draft_open(&draft, error))
        return NULL;
    int counts[PART_COUNT] = {0};
    for (int i = 0; tokens[i].kind != TOKEN_END; i++) {
        const enum part part = formula->uses & FORMULA_X ? part_for(&tokens[i]) : PART_POINT;
        if (part == PART_POINT || counts[part] == MOST_TERMS) {
            if (wanted == PART_POINT)
                print_token(draft.stream, &tokens[i]);
            if (wanted == PART_POINT && is_squared(&tokens[i])) {
                fputs(SQUARED, draft.stream);
                i += 2;
            }
            continue;
        }
        if (wanted == PART_POINT)
            fputs(term_name(part, counts[part]).text, draft.stream);
        for (int j = i; wanted == part && j <= tokens[i].last; j++)
            print_token(draft.stream, &tokens[j]);
        if (wanted == part)
            fputc(',', draft.stream);
        counts[part]++;
        i = tokens[i].last;
    }
    if (wanted != PART_POINT) /* Some releases of mupEvalMulti lose a result that stands alone. */
        fputc('0', draft.stream);
    formula->term_counts[wanted] = counts[wanted];
    return draft_close(&draft, error);
}

static double both(double a, double b) {
    return isnan(a) || (a != 0 && isnan(b)) ? NAN : (double)(a != 0 && b != 0);
}

static double either(double a, double b) {
    return isnan(a) || (a == 0 && isnan(b)) ? NAN : (double)(a != 0 || b != 0);
}

static double square(double a) {
    return a * a;
}

static void define_functions(muParserHandle_t parser, const char *expression) {
    for (const struct function *function = formula_functions; function->name; function++) {
        if (!strstr(expression, function->name))
            continue;
        if (function->unary)
            mupDefineFun1(parser, function->name, function->unary, true);
        else if (function->binary)
            mupDefineFun2(parser, function->name, function->binary, true);
        else
            mupDefineMultFun(parser, function->name, function->variadic, true);
    }
    mupDefinePostfixOprt(parser, SQUARED, square, true);
    mupDefineOprt(parser, FORMULA_OR, either, 1, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, FORMULA_AND, both, 2, muOPRT_ASCT_LEFT, true);
}

static bool start_parser(const struct formula *formula, struct evaluator *evaluator,
                         enum part part) {
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    evaluator->parsers[part] = parser;
    if (!parser)
        return false;
    define_functions(parser, formula->expressions[part]);
    mupDefineConst(parser, "pi", M_PI);
    mupDefineConst(parser, "e", M_E);
    mupDefineVar(parser, "x", &evaluator->x);
    mupDefineVar(parser, "y", &evaluator->y);
    mupDefineVar(parser, "z", &evaluator->z);
    mupDefineVar(parser, "t", &evaluator->t);
    for (enum part other = PART_COLUMN; part == PART_POINT && other < PART_COUNT; other++)
        for (int i = 0; i < formula->term_counts[other]; i++)
            mupDefineVar(parser, term_name(other, i).text, &evaluator->terms[other][i]);
    mupSetExpr(parser, formula->expressions[part]);
    mupEval(parser); /* It compiles at the first evaluation. */
    return !mupError(parser);
}

static void free_evaluator(struct evaluator *evaluator) {
    for (enum part part = 0; part < PART_COUNT; part++)
        if (evaluator->parsers[part])
            mupRelease(evaluator->parsers[part]);
    free(evaluator->columns);
    free(evaluator);
}

static struct evaluator *borrow_evaluator(const struct formula *formula) {
    pthread_mutex_lock(&formula->pool->lock);
    struct evaluator *evaluator = formula->pool->idle;
    if (evaluator)
        formula->pool->idle = evaluator->next;
    pthread_mutex_unlock(&formula->pool->lock);
    if (evaluator)
        return evaluator;
    evaluator = calloc(1, sizeof *evaluator);
    for (enum part part = 0; evaluator && part < PART_COUNT; part++) {
        const bool needed = part == PART_POINT || formula->term_counts[part] > 0;
        if (needed && !start_parser(formula, evaluator, part)) {
            free_evaluator(evaluator);
            return NULL;
        }
    }
    return evaluator;
}

static void return_evaluator(const struct formula *formula, struct evaluator *evaluator) {
    pthread_mutex_lock(&formula->pool->lock);
    evaluator->next = formula->pool->idle;
    formula->pool->idle = evaluator;
    pthread_mutex_unlock(&formula->pool->lock);
}

static void evaluate_terms(const struct formula *formula, struct evaluator *evaluator,
                           enum part part, double *terms) {
    int results = 0;
    if (formula->term_counts[part] > 0)
        memcpy(terms, mupEvalMulti(evaluator->parsers[part], &results),
               (size_t)formula->term_counts[part] * sizeof *terms);
}

static bool prepare_columns(const struct formula *formula, struct evaluator *evaluator,
                            const double *x, size_t count) {
    const size_t terms = (size_t)formula->term_counts[PART_COLUMN];
    if (evaluator->width == count && memcmp(evaluator->columns, x, count * sizeof *x) == 0)
        return true;
    if (count > evaluator->capacity) {
        double *columns = calloc(count, (1 + terms) * sizeof *columns);
        if (!columns)
            return false;
        free(evaluator->columns);
        evaluator->columns = columns;
        evaluator->capacity = count;
    }
    evaluator->width = count;
    for (size_t i = 0; i < count; i++) {
        evaluator->x = evaluator->columns[i] = x[i];
        evaluate_terms(formula, evaluator, PART_COLUMN, evaluator->columns + count + i * terms);
    }
    return true;
}

static bool evaluate_row(const struct formula *formula, struct evaluator *evaluator,
                         const double *x, size_t count, double *values) {
    if (!(formula->uses & FORMULA_X)) {
        const double value = mupEval(evaluator->parsers[PART_POINT]);
        for (size_t i = 0; i < count; i++)
            values[i] = value;
        return true;
    }
    const size_t terms = (size_t)formula->term_counts[PART_COLUMN];
    if (terms > 0 && !prepare_columns(formula, evaluator, x, count))
        return false;
    evaluate_terms(formula, evaluator, PART_ROW, evaluator->terms[PART_ROW]);
    for (size_t i = 0; i < count; i++) {
        evaluator->x = x[i];
        for (size_t term = 0; term < terms; term++)
            evaluator->terms[PART_COLUMN][term] = evaluator->columns[count + i * terms + term];
        values[i] = mupEval(evaluator->parsers[PART_POINT]);
    }
    return true;
}

bool formula_row(const struct formula *formula, const double *x, size_t count, double y, double z,
                 double t, double *values) {
    struct evaluator *evaluator = borrow_evaluator(formula);
    if (!evaluator)
        return false;
    evaluator->y = y;
    evaluator->z = z;
    evaluator->t = t;
    const bool done = count == 0 || evaluate_row(formula, evaluator, x, count, values);
    return_evaluator(formula, evaluator);
    return done;
}

static bool build(struct formula *formula, const char *text, const struct token *tokens,
                  struct error *error) {
    for (const struct token *token = tokens; token->kind != TOKEN_END; token++)
        formula->uses |= token->uses;
    for (enum part part = 0; part < PART_COUNT; part++) {
        formula->expressions[part] = print_part(formula, tokens, part, error);
        if (!formula->expressions[part])
            return false;
    }
    formula->text = text_copy(text, strlen(text), error);
    formula->pool = formula->text ? allocate(1, sizeof *formula->pool, error) : NULL;
    if (!formula->pool)
        return false;
    *formula->pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER};
    return formula_row(formula, NULL, 0, 0, 0, 0, NULL) ||
           FAIL_MACHINE(error, "muparser ran out of memory for the formula; free some");
}

struct formula *formula_compile(const char *text, struct error *error) {
    struct token *tokens = formula_parse(text, error);
    struct formula *formula = tokens ? allocate(1, sizeof *formula, error) : NULL;
    if (formula && !build(formula, text, tokens, error)) {
        formula_free(formula);
        formula = NULL;
    }
    free(tokens);
    return formula;
}

void formula_free(struct formula *formula) {
    if (!formula)
        return;
    while (formula->pool && formula->pool->idle) {
        struct evaluator *evaluator = formula->pool->idle;
        formula->pool->idle = evaluator->next;
        free_evaluator(evaluator);
    }
    for (enum part part = 0; part < PART_COUNT; part++)
        free(formula->expressions[part]);
    free(formula->pool);
    free(formula->text);
    free(formula);
}

const char *formula_text(const struct formula *formula) {
    return formula->text;
}

unsigned formula_uses(const struct formula *formula) {
    return formula->uses;
}
