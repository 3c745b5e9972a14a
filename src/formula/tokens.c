/* The vocabulary of formulas. */
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/number.h"
#include "base/text.h"
#include "formula/formula.h"
#include "formula/syntax.h"

static double sign(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

/* With the divisor's sign, so that a pattern repeats across zero. */
static double modulo(double x, double divisor) {
    const double rest = fmod(x, divisor);
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

/* Unlike fmin and fmax, these two keep a NaN, so that it is reported. */
static double minimum(const double *values, int count) {
    double result = values[0];
    for (int i = 1; i < count; i++)
        result = values[i] < result || isnan(values[i]) ? values[i] : result;
    return result;
}

static double maximum(const double *values, int count) {
    double result = values[0];
    for (int i = 1; i < count; i++)
        result = values[i] > result || isnan(values[i]) ? values[i] : result;
    return result;
}

static double sum(const double *values, int count) {
    double result = 0;
    for (int i = 0; i < count; i++)
        result += values[i];
    return result;
}

static double average(const double *values, int count) {
    return sum(values, count) / count;
}

static double distance(const double *values, int count) {
    double result = fabs(values[0]);
    for (int i = 1; i < count; i++)
        result = hypot(result, values[i]);
    return result;
}

#define FROM_LIBM(function)                                                                        \
    { #function, .unary = (function) }

const struct function formula_functions[] = {FROM_LIBM(sin),
                                             FROM_LIBM(cos),
                                             FROM_LIBM(tan),
                                             FROM_LIBM(asin),
                                             FROM_LIBM(acos),
                                             FROM_LIBM(atan),
                                             FROM_LIBM(sinh),
                                             FROM_LIBM(cosh),
                                             FROM_LIBM(tanh),
                                             FROM_LIBM(asinh),
                                             FROM_LIBM(acosh),
                                             FROM_LIBM(atanh),
                                             FROM_LIBM(exp),
                                             FROM_LIBM(expm1),
                                             FROM_LIBM(log),
                                             FROM_LIBM(log2),
                                             FROM_LIBM(log10),
                                             FROM_LIBM(log1p),
                                             FROM_LIBM(sqrt),
                                             FROM_LIBM(cbrt),
                                             FROM_LIBM(erf),
                                             FROM_LIBM(erfc),
                                             FROM_LIBM(floor),
                                             FROM_LIBM(ceil),
                                             FROM_LIBM(round),
                                             FROM_LIBM(rint),
                                             FROM_LIBM(trunc),
                                             FROM_LIBM(j0),
                                             FROM_LIBM(j1),
                                             {"ln", .unary = log},
                                             {"abs", .unary = fabs},
                                             {"sign", .unary = sign},
                                             {"pow", .binary = pow},
                                             {"atan2", .binary = atan2},
                                             {"mod", .binary = modulo},
                                             {"min", .variadic = minimum},
                                             {"max", .variadic = maximum},
                                             {"sum", .variadic = sum},
                                             {"avg", .variadic = average},
                                             {"hypot", .variadic = distance},
                                             {0}};

struct spelling {
    const char *typed, *meant;
    enum token_kind kind;
    unsigned uses;
};

static const struct spelling words[] = {{"x", "x", TOKEN_NAME, FORMULA_X},
                                        {"y", "y", TOKEN_NAME, FORMULA_Y},
                                        {"z", "z", TOKEN_NAME, FORMULA_Z},
                                        {"t", "t", TOKEN_NAME, FORMULA_T},
                                        {"pi", "pi", TOKEN_NAME, 0},
                                        {"_pi", "pi", TOKEN_NAME, 0},
                                        {"e", "e", TOKEN_NAME, 0},
                                        {"_e", "e", TOKEN_NAME, 0},
                                        {"and", FORMULA_AND, TOKEN_LOGIC, 0},
                                        {"or", FORMULA_OR, TOKEN_LOGIC, 0},
                                        {0}};

/* Where one starts with another, the longer comes first. */
static const struct spelling symbols[] = {{"(", "(", TOKEN_OPEN, 0},
                                          {")", ")", TOKEN_CLOSE, 0},
                                          {",", ",", TOKEN_COMMA, 0},
                                          {"+", "+", TOKEN_SIGN, 0},
                                          {"-", "-", TOKEN_SIGN, 0},
                                          {"\u2212", "-", TOKEN_SIGN, 0},
                                          {"\u2013", "-", TOKEN_SIGN, 0},
                                          {"**", "^", TOKEN_POWER, 0},
                                          {"^", "^", TOKEN_POWER, 0},
                                          {"\u00b2", "^2", TOKEN_SUPERSCRIPT, 0},
                                          {"\u00b3", "^3", TOKEN_SUPERSCRIPT, 0},
                                          {"*", "*", TOKEN_PRODUCT, 0},
                                          {"\u00d7", "*", TOKEN_PRODUCT, 0},
                                          {"\u00b7", "*", TOKEN_PRODUCT, 0},
                                          {"\u22c5", "*", TOKEN_PRODUCT, 0},
                                          {"/", "/", TOKEN_PRODUCT, 0},
                                          {"\u00f7", "/", TOKEN_PRODUCT, 0},
                                          {"<=", "<=", TOKEN_COMPARISON, 0},
                                          {"\u2264", "<=", TOKEN_COMPARISON, 0},
                                          {">=", ">=", TOKEN_COMPARISON, 0},
                                          {"\u2265", ">=", TOKEN_COMPARISON, 0},
                                          {"!=", "!=", TOKEN_COMPARISON, 0},
                                          {"\u2260", "!=", TOKEN_COMPARISON, 0},
                                          {"==", "==", TOKEN_COMPARISON, 0},
                                          {"<", "<", TOKEN_COMPARISON, 0},
                                          {">", ">", TOKEN_COMPARISON, 0},
                                          {"&&", FORMULA_AND, TOKEN_LOGIC, 0},
                                          {"||", FORMULA_OR, TOKEN_LOGIC, 0},
                                          {"?", "?", TOKEN_IF, 0},
                                          {":", ":", TOKEN_ELSE, 0},
                                          {"\u03c0", "pi", TOKEN_NAME, 0},
                                          {0}};

bool formula_fault(struct error *error, const char *text, const char *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    c_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = POISSON_ERROR_INPUT;
    int column = 1;
    for (const char *c = text; c < at; c++)
        column += ((unsigned char)*c & 0xc0) != 0x80;
    error_prefix(error,
                 "in the formula \"%s\", at character %d: ", excerpt(text, strlen(text)).text,
                 column);
    return false;
}

static bool take(struct token *token, const struct spelling *spelling) {
    token->kind = spelling->kind;
    token->spelling = spelling->meant;
    token->uses = spelling->uses;
    return true;
}

static bool refuse_name(const char *text, const struct token *token, struct error *error) {
    const struct phrase name = excerpt(token->at, token->length);
    if (same_word(token->at, token->length, "nan") || same_word(token->at, token->length, "inf"))
        return formula_fault(error, text, token->at, "`%s` is not finite; give a finite value",
                             name.text);
    if (*skip_spaces(token->at + token->length) != '(')
        return formula_fault(error, text, token->at,
                             "`%s` is unknown; the variables are x, y, z and t, and the constants "
                             "pi and e",
                             name.text);
    struct guess guess = {.typed = token->at, .length = token->length};
    for (const struct function *function = formula_functions; function->name; function++)
        guess_offer(&guess, function->name);
    if (guess.best)
        return formula_fault(error, text, token->at, "`%s` is no function; did you mean `%s`?",
                             name.text, guess.best);
    return formula_fault(error, text, token->at,
                         "`%s` is no function; the manual's page on configuration lists them",
                         name.text);
}

static bool read_name(const char *text, struct token *token, struct error *error) {
    while (is_word_character(token->at[token->length]))
        token->length++;
    /* These more likely mean a temperature and a field strength than the time and 2.718. */
    if (token->length == 1 && (*token->at == 'T' || *token->at == 'E'))
        return refuse_name(text, token, error);
    for (const struct spelling *word = words; word->typed; word++)
        if (same_word(token->at, token->length, word->typed))
            return take(token, word);
    for (const struct function *function = formula_functions; function->name; function++)
        if (same_word(token->at, token->length, function->name)) {
            token->kind = TOKEN_FUNCTION;
            token->spelling = function->name;
            token->function = function;
            return true;
        }
    return refuse_name(text, token, error);
}

static const char *remedy_for(char symbol) {
    switch (symbol) {
    case '=':
        return "write == to compare";
    case '&':
    case '|':
        return "write && for and, || for or, and abs(a) for a magnitude";
    case '%':
        return "write mod(a, b) for a remainder";
    case '!':
        return "write (a) == 0 for not a";
    case '[':
    case '{':
        return "use round brackets";
    default:
        return "the operators are + - * / ^ < <= > >= == != && || and ? :";
    }
}

bool formula_next_token(const char *text, const char *at, struct token *token,
                        struct error *error) {
    at = skip_spaces(at);
    *token = (struct token){.kind = TOKEN_END, .at = at, .length = number_length(at)};
    if (!*at)
        return true;
    if (token->length) {
        token->kind = TOKEN_NUMBER;
        return !isnan(number_value(at, token->length)) ||
               formula_fault(error, text, at, "%s does not fit a double; rescale the problem",
                             excerpt(at, token->length).text);
    }
    if (is_word_character(*at))
        return read_name(text, token, error);
    for (const struct spelling *symbol = symbols; symbol->typed; symbol++) {
        token->length = prefix_length(at, symbol->typed);
        if (token->length)
            return take(token, symbol);
    }
    return formula_fault(error, text, at, "`%s` has no meaning here; %s", excerpt(at, 1).text,
                         remedy_for(*at));
}
