/* The front end of formulas. muparser reads several common slips as something else, and overflows
 * a buffer when it words a long error, so it only ever sees tokens that have been checked here. */
#ifndef FORMULA_SYNTAX_H
#define FORMULA_SYNTAX_H

#include "base/error.h"

/* Exactly one of the three forms is set. */
struct function {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
    double (*variadic)(const double *, int);
};

extern const struct function formula_functions[]; /* Ends with a NULL name. */

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME, /* A variable or a constant. */
    TOKEN_FUNCTION,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_SIGN,
    TOKEN_PRODUCT,
    TOKEN_POWER,
    TOKEN_SUPERSCRIPT,
    TOKEN_COMPARISON,
    TOKEN_LOGIC,
    TOKEN_IF,
    TOKEN_ELSE
};

/* muparser's own `&&` and `||` round constants to integers, so we define these instead. */
#define FORMULA_AND "$"
#define FORMULA_OR "#"

struct token {
    enum token_kind kind;
    const char *at; /* In the user's text. */
    size_t length;
    const char *spelling; /* For muparser; NULL for a number. */
    const struct function *function;
    unsigned uses; /* The variables: of a name, or of all of a call or bracket that starts here. */
    int last;      /* The token that closes such a call or bracket. */
};

/* Reads the token at or after `at`, which points into `text`. */
bool formula_next_token(const char *text, const char *at, struct token *token, struct error *error);

/* Words a fault at a token, and returns false. The format gives "cause; remedy". */
__attribute__((format(printf, 4, 5))) bool formula_fault(struct error *error, const char *text,
                                                         const char *at, const char *format, ...);

/* The tokens of a well-formed formula, ending with TOKEN_END, to be freed with free(); or NULL. */
struct token *formula_parse(const char *text, struct error *error);

#endif
