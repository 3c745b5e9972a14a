/* Each node's separation follows from those of its operands, by the laws of sums and products. */
#include "formula/separate.h"

#include <stdlib.h>

enum { NODES_PER_SEPARATION = 6 };

struct separator {
    struct graph *graph;
    int zero, one;
};

/* The node itself, in the new graph, with its separation. */
struct separated_node {
    int whole;
    struct separation as;
};

static const struct separation none = {0};

static bool is_fixed(const struct separator *s, struct separation a) {
    return a.shape == s->zero;
}

static bool is_product(const struct separator *s, struct separation a) {
    return a.rest == s->zero;
}

/* What does not depend on t is a product too. */
static struct separation as_product(const struct separator *s, struct separation a) {
    return is_fixed(s, a) ? (struct separation){true, a.rest, s->one, s->zero} : a;
}

static int apply(const struct separator *s, enum opcode opcode, int a, int b) {
    if ((opcode == OP_MULTIPLY || opcode == OP_DIVIDE || opcode == OP_NEGATE) && a == s->zero)
        return a;
    if ((opcode == OP_ADD || opcode == OP_SUBTRACT) && b == s->zero)
        return a;
    return graph_operation(s->graph, opcode, a, b, a);
}

static struct separation of_sum(const struct separator *s, enum opcode opcode, struct separation a,
                                struct separation b) {
    const int rest = apply(s, opcode, a.rest, b.rest);
    if (is_fixed(s, a) || is_fixed(s, b) || a.amplitude == b.amplitude)
        return (struct separation){true, apply(s, opcode, a.shape, b.shape),
                                   is_fixed(s, a) ? b.amplitude : a.amplitude, rest};
    if (a.shape != b.shape)
        return none;
    return (struct separation){true, a.shape, apply(s, opcode, a.amplitude, b.amplitude), rest};
}

/* Also of a quotient, and of && between two truths. */
static struct separation of_product(const struct separator *s, enum opcode opcode,
                                    struct separation a, struct separation b) {
    if (opcode == OP_MULTIPLY && is_fixed(s, a) && !is_fixed(s, b))
        return of_product(s, opcode, b, a);
    if (opcode != OP_AND && is_fixed(s, b))
        return (struct separation){true, apply(s, opcode, a.shape, b.rest), a.amplitude,
                                   apply(s, opcode, a.rest, b.rest)};
    a = as_product(s, a);
    b = as_product(s, b);
    if (!is_product(s, a) || !is_product(s, b))
        return none;
    return (struct separation){true, apply(s, opcode, a.shape, b.shape),
                               apply(s, opcode, a.amplitude, b.amplitude), s->zero};
}

static int choose(const struct separator *s, int condition, int first, int second) {
    return graph_operation(s->graph, OP_CHOOSE, condition, first, second);
}

/* The parts stay choices, since a branch that is not taken may be NaN. */
static struct separation of_choice(const struct separator *s, struct separation condition,
                                   struct separation a, struct separation b) {
    if (is_fixed(s, condition) && (is_fixed(s, a) || is_fixed(s, b) || a.amplitude == b.amplitude))
        return (struct separation){true, choose(s, condition.rest, a.shape, b.shape),
                                   is_fixed(s, a) ? b.amplitude : a.amplitude,
                                   choose(s, condition.rest, a.rest, b.rest)};
    if (is_fixed(s, condition) || !is_product(s, condition))
        return none;
    a = as_product(s, a);
    b = as_product(s, b);
    if (!is_product(s, a) || !is_product(s, b))
        return none;
    if (b.shape == s->zero)
        return (struct separation){true, choose(s, condition.shape, a.shape, s->zero),
                                   choose(s, condition.amplitude, a.amplitude, s->zero), s->zero};
    if (condition.shape != s->one || (a.shape != s->zero && a.shape != b.shape))
        return none;
    const int first = a.shape == s->zero ? s->zero : a.amplitude;
    return (struct separation){true, b.shape, choose(s, condition.amplitude, first, b.amplitude),
                               s->zero};
}

static struct separation of_operation(const struct separator *s, enum opcode opcode,
                                      struct separation a, struct separation b,
                                      struct separation c) {
    if (!a.found || !b.found || !c.found)
        return none;
    switch (opcode) {
    case OP_NEGATE:
        return (struct separation){true, apply(s, opcode, a.shape, 0), a.amplitude,
                                   apply(s, opcode, a.rest, 0)};
    case OP_ADD:
    case OP_SUBTRACT:
        return of_sum(s, opcode, a, b);
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_AND:
        return of_product(s, opcode, a, b);
    case OP_ABS:
    case OP_SQUARE:
    case OP_CUBE:
        return is_product(s, a) ? (struct separation){true, apply(s, opcode, a.shape, 0),
                                                      apply(s, opcode, a.amplitude, 0), s->zero}
                                : none;
    case OP_CHOOSE:
        return of_choice(s, a, b, c);
    default:
        return none;
    }
}

static struct separated_node of_node(const struct separator *s, const struct graph_node *node,
                                     const struct separated_node *done) {
    const struct separated_node *a = &done[node->operands[0]], *b = &done[node->operands[1]],
                                *c = &done[node->operands[2]];
    const int whole = node->kind == NODE_NUMBER ? graph_number(s->graph, node->number)
                      : node->kind == NODE_VARIABLE
                          ? graph_variable(s->graph, node->uses)
                          : graph_operation(s->graph, node->opcode, a->whole, b->whole, c->whole);
    if (!(node->uses & FORMULA_T))
        return (struct separated_node){whole, {true, s->zero, s->one, whole}};
    if (node->uses == FORMULA_T)
        return (struct separated_node){whole, {true, s->one, whole, s->zero}};
    return (struct separated_node){whole, of_operation(s, node->opcode, a->as, b->as, c->as)};
}

bool separate(const struct graph *graph, int root, struct graph *parts,
              struct separation *separation, struct error *error) {
    const int capacity = graph->capacity + NODES_PER_SEPARATION * (root + 1);
    if (!graph_open(parts, capacity, graph->tables, error))
        return false;
    struct separated_node *done = allocate((size_t)root + 1, sizeof *done, error);
    if (!done)
        return false;
    const struct separator separator = {parts, graph_number(parts, 0), graph_number(parts, 1)};
    for (int i = 0; i <= root; i++)
        done[i] = of_node(&separator, &graph->nodes[i], done);
    *separation = done[root].as;
    free(done);
    return true;
}
