/* The grammar of formulas: operands and operators take turns, inside matching brackets. */
#include "formula/syntax.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

/* The whole formula, or the inside of one pair of brackets. */
struct bracket {
    struct token *start; /* Its function, or else its `(`. */
    int arguments;
    int open_choices; /* Each `?` that waits for its `:`. */
    bool compared;    /* Whether the present operand of && or || has a comparison. */
    unsigned uses;
};

struct parser {
    const char *text;
    struct token *tokens;
    int count;
    struct bracket brackets[LIMIT_FORMULA_NESTING + 1];
    int depth;
    bool wants_operand;
    struct error *error;
};

#define FAULT(parser, token, ...)                                                                  \
    formula_fault((parser)->error, (parser)->text, (token)->at, __VA_ARGS__)

static enum token_kind previous_kind(const struct parser *parser) {
    return parser->count ? parser->tokens[parser->count - 1].kind : TOKEN_END;
}

static bool open_bracket(struct parser *parser, struct token *token) {
    if (parser->depth == LIMIT_FORMULA_NESTING)
        return FAULT(parser, token, "brackets nest deeper than the limit of %d; simplify it",
                     LIMIT_FORMULA_NESTING);
    struct token *start = previous_kind(parser) == TOKEN_FUNCTION ? token - 1 : token;
    parser->brackets[++parser->depth] = (struct bracket){.start = start, .arguments = 1};
    return true;
}

/* muparser takes one sign before an operand, so a run of them is folded into the last. */
static void fold_sign(const struct parser *parser, struct token *token) {
    if (previous_kind(parser) != TOKEN_SIGN)
        return;
    token->spelling = *token[-1].spelling == *token->spelling ? "+" : "-";
    token[-1].spelling = "";
}

static bool take_operand(struct parser *parser, struct token *token) {
    if (previous_kind(parser) == TOKEN_FUNCTION && token->kind != TOKEN_OPEN)
        return FAULT(parser, token, "`%s` is a function; put its argument in brackets",
                     token[-1].spelling);
    switch (token->kind) {
    case TOKEN_NUMBER:
    case TOKEN_NAME:
        parser->brackets[parser->depth].uses |= token->uses;
        parser->wants_operand = false;
        return true;
    case TOKEN_FUNCTION:
        return true;
    case TOKEN_OPEN:
        return open_bracket(parser, token);
    case TOKEN_SIGN:
        fold_sign(parser, token);
        return true;
    case TOKEN_END:
        return FAULT(parser, token, "it ends where a value must follow; complete it");
    default:
        return FAULT(parser, token, "a value is missing before `%s`; add one",
                     excerpt(token->at, token->length).text);
    }
}

static bool end_argument(struct parser *parser, const struct token *token) {
    struct bracket *bracket = &parser->brackets[parser->depth];
    bracket->compared = false;
    return bracket->open_choices == 0 ||
           FAULT(parser, token, "a `?` has no `:`; write condition ? value : other");
}

static bool take_comma(struct parser *parser, const struct token *token) {
    struct bracket *bracket = &parser->brackets[parser->depth];
    const struct function *function = parser->depth ? bracket->start->function : NULL;
    if (function && (function->variadic || (function->binary && bracket->arguments == 1))) {
        bracket->arguments++;
        return end_argument(parser, token);
    }
    if (is_digit(token->at[-1]) && is_digit(token->at[1]))
        return FAULT(parser, token,
                     "a comma in a number is ambiguous; write a decimal point, and "
                     "no thousands separator");
    if (function)
        return FAULT(parser, token, "`%s` takes %s; remove the others", function->name,
                     function->unary ? "one argument" : "two arguments");
    return FAULT(parser, token, "a comma only separates a function's arguments; give one value");
}

static bool close_bracket(struct parser *parser, const struct token *token) {
    if (parser->depth == 0)
        return FAULT(parser, token, "this `)` closes nothing; remove it, or add a `(`");
    const struct bracket *bracket = &parser->brackets[parser->depth];
    const struct function *function = bracket->start->function;
    if (function && function->binary && bracket->arguments != 2)
        return FAULT(parser, token, "`%s` takes two arguments; add the second", function->name);
    if (!end_argument(parser, token))
        return false;
    bracket->start->uses = bracket->uses;
    bracket->start->last = parser->count;
    parser->brackets[--parser->depth].uses |= bracket->uses;
    return true;
}

static bool take_condition(struct parser *parser, const struct token *token) {
    struct bracket *bracket = &parser->brackets[parser->depth];
    if (token->kind == TOKEN_COMPARISON && bracket->compared)
        return FAULT(parser, token, "comparisons do not chain; write a < b && b < c");
    bracket->compared = token->kind == TOKEN_COMPARISON;
    bracket->open_choices += (token->kind == TOKEN_IF) - (token->kind == TOKEN_ELSE);
    return bracket->open_choices >= 0 ||
           FAULT(parser, token, "this `:` follows no `?`; write condition ? value : other");
}

static bool take_operator(struct parser *parser, const struct token *token) {
    parser->wants_operand = token->kind != TOKEN_CLOSE && token->kind != TOKEN_SUPERSCRIPT;
    switch (token->kind) {
    case TOKEN_SIGN:
    case TOKEN_PRODUCT:
        return true;
    case TOKEN_POWER:
    case TOKEN_SUPERSCRIPT:
        return previous_kind(parser) != TOKEN_SUPERSCRIPT ||
               FAULT(parser, token, "this power of a power is ambiguous; use ^ and brackets");
    case TOKEN_COMPARISON:
    case TOKEN_LOGIC:
    case TOKEN_IF:
    case TOKEN_ELSE:
        return take_condition(parser, token);
    case TOKEN_COMMA:
        return take_comma(parser, token);
    case TOKEN_CLOSE:
        return close_bracket(parser, token);
    case TOKEN_END:
        if (parser->depth == 0)
            return end_argument(parser, token);
        return FAULT(parser, parser->brackets[parser->depth].start,
                     "this bracket is never closed; add a `)`");
    default:
        return FAULT(parser, token, "an operator is missing before `%s`; write * to multiply",
                     excerpt(token->at, token->length).text);
    }
}

static bool read_tokens(struct parser *parser) {
    for (const char *at = parser->text;; parser->count++) {
        struct token *token = &parser->tokens[parser->count];
        if (!formula_next_token(parser->text, at, token, parser->error))
            return false;
        if (!(parser->wants_operand ? take_operand(parser, token) : take_operator(parser, token)))
            return false;
        if (token->kind == TOKEN_END)
            return true;
        at = token->at + token->length;
    }
}

struct token *formula_parse(const char *text, struct error *error) {
    const size_t length = strlen(text);
    if (length > LIMIT_FORMULA_BYTES) {
        error_set(error, POISSON_ERROR_INPUT,
                  "the formula has %zu characters, and the limit is %d; put the values in a file",
                  length, LIMIT_FORMULA_BYTES);
        return NULL;
    }
    struct parser parser = {.text = text, .wants_operand = true, .error = error};
    parser.tokens = allocate(length + 1, sizeof *parser.tokens, error);
    if (parser.tokens && read_tokens(&parser))
        return parser.tokens;
    free(parser.tokens);
    return NULL;
}
