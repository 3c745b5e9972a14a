/* Operands and operators take turns, inside matching brackets. An operator waits on a stack until
 * one arrives that binds less tightly (Dijkstra's shunting yard), so nothing recurses. */
#include "formula/parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "formula/tokens.h"

enum precedence { BARRIER, CHOICE, EITHER, BOTH, COMPARISON, SUM, PRODUCT, SIGN, POWER };

/* A `(`, and a `?` that has no `:` yet, wait as barriers. */
struct waiting_operator {
    enum precedence precedence;
    enum opcode opcode;
    bool swaps;
};

/* The whole formula, or the inside of one pair of brackets. */
struct nesting {
    struct token start; /* Its function, or else its `(`. */
    int arguments;
    int open_choices; /* Each `?` that waits for its `:`. */
    bool compared;    /* Whether the present operand of && or || has a comparison. */
};

struct parser {
    const char *text;
    const struct formula_scope *scope;
    struct graph *graph;
    bool by_libm;
    struct mentions *mentions;
    struct token token, previous;
    bool wants_operand;
    struct nesting brackets[LIMIT_FORMULA_NESTING + 1];
    int depth;
    int *operands, operand_count;
    struct waiting_operator *operators;
    int operator_count;
    struct error *error;
};

#define FAULT(parser, ...)                                                                         \
    formula_fault((parser)->error, (parser)->text, (parser)->token.at, __VA_ARGS__)

/* Building the graph. */

static void push(struct parser *parser, int node) {
    parser->operands[parser->operand_count++] = node;
}

static int pop(struct parser *parser) {
    return parser->operands[--parser->operand_count];
}

static int unary(struct parser *parser, enum opcode opcode, int a) {
    return graph_operation(parser->graph, opcode, a, a, a);
}

static int binary(struct parser *parser, enum opcode opcode, int a, int b) {
    struct graph *graph = parser->graph;
    const double first = graph->nodes[a].number, second = graph->nodes[b].number;
    if (opcode == OP_POWER && node_is(graph, b, 2))
        return unary(parser, OP_SQUARE, a);
    if (parser->by_libm && (opcode == OP_POWER || opcode == OP_HYPOT || opcode == OP_ATAN2))
        return graph_number(graph, (opcode == OP_POWER   ? pow
                                    : opcode == OP_HYPOT ? hypot
                                                         : atan2)(first, second));
    if (opcode == OP_POWER && graph->nodes[a].uses && node_is(graph, b, 3))
        return unary(parser, OP_CUBE, a);
    if (opcode == OP_POWER && graph->nodes[a].uses && node_is(graph, b, 4))
        return unary(parser, OP_SQUARE, unary(parser, OP_SQUARE, a));
    return graph_operation(graph, opcode, a, b, a);
}

/* Applies the waiting operators that bind at least so tightly. */
static void reduce(struct parser *parser, enum precedence least) {
    while (parser->operator_count &&
           parser->operators[parser->operator_count - 1].precedence >= least) {
        const struct waiting_operator top = parser->operators[--parser->operator_count];
        const int last = pop(parser);
        if (top.precedence == SIGN) {
            push(parser, unary(parser, top.opcode, last));
            continue;
        }
        const int other = pop(parser);
        if (top.precedence == CHOICE)
            push(parser, graph_operation(parser->graph, OP_CHOOSE, pop(parser), other, last));
        else
            push(parser,
                 binary(parser, top.opcode, top.swaps ? last : other, top.swaps ? other : last));
    }
}

static void wait_with(struct parser *parser, enum precedence precedence, enum opcode opcode) {
    parser->operators[parser->operator_count++] =
        (struct waiting_operator){precedence, opcode, parser->token.is.swaps};
}

static void call(struct parser *parser, const struct token *name, int count) {
    const struct lexeme *function = &name->is;
    struct graph *graph = parser->graph;
    parser->operand_count -= count;
    const int *arguments = parser->operands + parser->operand_count;
    int node = arguments[0];
    if (name->definition)
        node = graph_operation(graph, function->opcode, node,
                               graph_number(graph, (double)name->definition->start),
                               graph_number(graph, name->definition->rows));
    else if (function->libm && parser->by_libm)
        node = graph_number(graph, function->libm(graph->nodes[node].number));
    else if (function->arguments == 1)
        node = unary(parser, function->opcode, node);
    else if (function->opcode == OP_HYPOT && count == 1)
        node = unary(parser, OP_ABS, node);
    for (int i = 1; i < count; i++)
        node = binary(parser, function->opcode, node, arguments[i]);
    push(parser,
         function->averages ? binary(parser, OP_DIVIDE, node, graph_number(graph, count)) : node);
}

/* The grammar. */

static bool open_bracket(struct parser *parser) {
    if (parser->depth == LIMIT_FORMULA_NESTING)
        return FAULT(parser, "brackets nest deeper than the limit of %d; simplify it",
                     LIMIT_FORMULA_NESTING);
    const bool calls = parser->previous.is.kind == TOKEN_FUNCTION;
    parser->brackets[++parser->depth] =
        (struct nesting){.start = calls ? parser->previous : parser->token, .arguments = 1};
    wait_with(parser, BARRIER, OP_COPY);
    return true;
}

static bool take_operand(struct parser *parser) {
    const struct lexeme *is = &parser->token.is;
    if (parser->previous.is.kind == TOKEN_FUNCTION && is->kind != TOKEN_OPEN)
        return FAULT(parser, "`%s` is a function; put its argument in brackets",
                     parser->previous.is.text);
    switch (is->kind) {
    case TOKEN_VALUE:
        push(parser, is->variable ? graph_variable(parser->graph, is->variable)
                                  : graph_number(parser->graph, is->number));
        parser->wants_operand = false;
        return true;
    case TOKEN_FUNCTION:
        return true;
    case TOKEN_OPEN:
        return open_bracket(parser);
    case TOKEN_SUM:
        if (is->opcode == OP_SUBTRACT)
            wait_with(parser, SIGN, OP_NEGATE);
        return true;
    case TOKEN_END:
        return FAULT(parser, "it ends where a value must follow; complete it");
    default:
        return FAULT(parser, "a value is missing before `%s`; add one",
                     excerpt(parser->token.at, parser->token.length).text);
    }
}

static bool end_argument(struct parser *parser) {
    struct nesting *bracket = &parser->brackets[parser->depth];
    bracket->compared = false;
    reduce(parser, CHOICE);
    return bracket->open_choices == 0 ||
           FAULT(parser, "a `?` has no `:`; write condition ? value : other");
}

static bool take_comma(struct parser *parser) {
    struct nesting *bracket = &parser->brackets[parser->depth];
    const struct lexeme *function = &bracket->start.is;
    if (function->arguments == ANY_COUNT || bracket->arguments < function->arguments) {
        bracket->arguments++;
        return end_argument(parser);
    }
    if (is_digit(parser->token.at[-1]) && is_digit(parser->token.at[1]))
        return FAULT(parser, "a comma in a number is ambiguous; write a decimal point, and no "
                             "thousands separator");
    if (function->kind == TOKEN_FUNCTION)
        return FAULT(parser, "`%s` takes %s; remove the others", function->text,
                     function->arguments == 1 ? "one argument" : "two arguments");
    return FAULT(parser, "a comma only separates a function's arguments; give one value");
}

static bool close_bracket(struct parser *parser) {
    if (parser->depth == 0)
        return FAULT(parser, "this `)` closes nothing; remove it, or add a `(`");
    const struct nesting *bracket = &parser->brackets[parser->depth];
    const struct lexeme *function = &bracket->start.is;
    if (bracket->arguments < function->arguments)
        return FAULT(parser, "`%s` takes two arguments; add the second", function->text);
    if (!end_argument(parser))
        return false;
    if (function->kind == TOKEN_FUNCTION)
        call(parser, &bracket->start, bracket->arguments);
    parser->operator_count--;
    parser->depth--;
    return true;
}

static bool take_infix(struct parser *parser, enum precedence precedence) {
    reduce(parser, precedence);
    wait_with(parser, precedence, parser->token.is.opcode);
    return true;
}

static bool take_condition(struct parser *parser) {
    const struct lexeme *is = &parser->token.is;
    struct nesting *bracket = &parser->brackets[parser->depth];
    if (is->kind == TOKEN_COMPARISON && bracket->compared)
        return FAULT(parser, "comparisons do not chain; write a < b && b < c");
    bracket->compared = is->kind == TOKEN_COMPARISON;
    if (is->kind == TOKEN_COMPARISON || is->kind == TOKEN_LOGIC)
        return take_infix(parser, bracket->compared      ? COMPARISON
                                  : is->opcode == OP_AND ? BOTH
                                                         : EITHER);
    if (is->kind == TOKEN_IF) {
        bracket->open_choices++;
        reduce(parser, EITHER);
        wait_with(parser, BARRIER, OP_CHOOSE);
        return true;
    }
    if (--bracket->open_choices < 0)
        return FAULT(parser, "this `:` follows no `?`; write condition ? value : other");
    reduce(parser, CHOICE);
    parser->operators[parser->operator_count - 1].precedence = CHOICE;
    return true;
}

/* Powers group from the right, so none that waits is applied. */
static bool take_power(struct parser *parser) {
    if (parser->previous.is.kind == TOKEN_SUPERSCRIPT)
        return FAULT(parser, "this power of a power is ambiguous; use ^ and brackets");
    wait_with(parser, POWER, OP_POWER);
    if (parser->token.is.kind == TOKEN_SUPERSCRIPT)
        push(parser, graph_number(parser->graph, parser->token.is.number));
    return true;
}

static bool take_operator(struct parser *parser) {
    const enum token_kind kind = parser->token.is.kind;
    parser->wants_operand = kind != TOKEN_CLOSE && kind != TOKEN_SUPERSCRIPT;
    switch (kind) {
    case TOKEN_SUM:
        return take_infix(parser, SUM);
    case TOKEN_PRODUCT:
        return take_infix(parser, PRODUCT);
    case TOKEN_POWER:
    case TOKEN_SUPERSCRIPT:
        return take_power(parser);
    case TOKEN_COMPARISON:
    case TOKEN_LOGIC:
    case TOKEN_IF:
    case TOKEN_ELSE:
        return take_condition(parser);
    case TOKEN_COMMA:
        return take_comma(parser);
    case TOKEN_CLOSE:
        return close_bracket(parser);
    case TOKEN_END:
        if (parser->depth == 0)
            return end_argument(parser);
        return formula_fault(parser->error, parser->text, parser->brackets[parser->depth].start.at,
                             "this bracket is never closed; add a `)`");
    default:
        return FAULT(parser, "an operator is missing before `%s`; write * to multiply",
                     excerpt(parser->token.at, parser->token.length).text);
    }
}

static bool next_token(struct parser *parser) {
    parser->previous = parser->token;
    const char *at = parser->token.at + parser->token.length;
    return formula_next_token(parser->text, at, parser->scope, &parser->token, parser->error);
}

static void mention(struct parser *parser) {
    struct mentions *mentions = parser->mentions;
    const struct token *token = &parser->token;
    mentions->variables |= token->is.variable;
    mentions->any_definition |= token->is_named;
    if (!token->definition)
        return;
    const uint8_t index = (uint8_t)(token->definition - parser->scope->definitions);
    if (!memchr(mentions->definitions, index, (size_t)mentions->count))
        mentions->definitions[mentions->count++] = index;
}

static bool read_tokens(struct parser *parser) {
    /* A formula without variables stands for a number, which checkpoints hold and compare to the
     * bit. So it is always worked out by the C library. */
    parser->token = (struct token){.at = parser->text};
    while (next_token(parser) && parser->token.is.kind != TOKEN_END)
        mention(parser);
    parser->by_libm = !parser->mentions->variables;

    parser->token = (struct token){.at = parser->text};
    do {
        if (!next_token(parser) || !(parser->wants_operand ? take_operand : take_operator)(parser))
            return false;
    } while (parser->token.is.kind != TOKEN_END);
    return true;
}

bool parse_formula(const char *text, const struct formula_scope *scope,
                   struct expression *expression, struct error *error) {
    const size_t length = strlen(text);
    *expression = (struct expression){0};
    if (length > LIMIT_FORMULA_BYTES)
        return FAIL_INPUT(
            error, "the formula has %zu characters, and the limit is %d; put the values in a file",
            length, LIMIT_FORMULA_BYTES);
    struct parser parser = {text,
                            scope,
                            &expression->graph,
                            .mentions = &expression->mentions,
                            .wants_operand = true,
                            .error = error};
    parser.operands = allocate(length + 1, sizeof *parser.operands, error);
    parser.operators = allocate(length + 1, sizeof *parser.operators, error);
    /* No token makes more than two nodes for each of its bytes. */
    const bool ok =
        parser.operands && parser.operators &&
        graph_open(parser.graph, 2 * (int)length + 1, scope ? scope->tables : NULL, error) &&
        read_tokens(&parser);
    expression->root = ok ? pop(&parser) : 0;
    free(parser.operands);
    free(parser.operators);
    return ok;
}
