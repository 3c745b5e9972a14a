#include "formula/formula.h"

#include <stdlib.h>

#include "base/text.h"
#include "formula/emit.h"
#include "formula/parse.h"
#include "formula/separate.h"
#include "interpreter/values.h"
#include "scramble.h"

struct formula {
    char *text;
    unsigned uses, jumps, tabled;
    struct formula_program program;
    uint64_t fingerprint;
};

static uint64_t fingerprint_of(const struct formula_program *program) {
    uint64_t hash = (uint64_t)program->length;
    for (int i = 0; i < program->length; i++) {
        uint64_t word;
        memcpy(&word, &program->code[i], sizeof word);
        hash = scramble(hash ^ word);
    }
    for (int i = 0; i < program->constant_count; i++)
        hash = scramble(hash ^ bits_of_double(program->constants[i]));
    return hash;
}

static struct formula *formula_of(const char *text, const struct graph *graph, int root,
                                  struct error *error) {
    struct formula *formula = allocate(1, sizeof *formula, error);
    if (!formula)
        return NULL;
    const struct graph_node *node = &graph->nodes[root];
    *formula = (struct formula){text_copy(text, strlen(text), error), node->uses, node->jumps,
                                .tabled = node->tabled};
    if (!formula->text || !emit_program(graph, root, &formula->program, error)) {
        formula_free(formula);
        return NULL;
    }
    formula->fingerprint = fingerprint_of(&formula->program);
    return formula;
}

struct formula *formula_compile(const char *text, struct error *error) {
    struct expression expression;
    struct formula *formula = parse_formula(text, &expression, error)
                                  ? formula_of(text, &expression.graph, expression.root, error)
                                  : NULL;
    if (formula)
        formula->uses = expression.names;
    graph_close(&expression.graph);
    return formula;
}

void formula_free(struct formula *formula) {
    if (!formula)
        return;
    free((void *)formula->program.code);
    free((void *)formula->program.constants);
    free(formula->text);
    free(formula);
}

const char *formula_text(const struct formula *formula) {
    return formula->text;
}

unsigned formula_uses(const struct formula *formula) {
    return formula->uses;
}

unsigned formula_jumps(const struct formula *formula) {
    return formula->jumps;
}

unsigned formula_tabled(const struct formula *formula) {
    return formula->tabled;
}

const struct formula_program *formula_program(const struct formula *formula) {
    return &formula->program;
}

uint64_t formula_fingerprint(const struct formula *formula) {
    return formula->fingerprint;
}

double formula_value(const struct formula *formula, const double at[FORMULA_VARIABLES]) {
    return program_value(&formula->program, at);
}

static bool compile_parts(const char *text, const struct graph *graph, struct separation found,
                          struct formula_parts *parts, struct error *error) {
    const bool has_rest = !node_is(graph, found.rest, 0);
    parts->shape = formula_of(text, graph, found.shape, error);
    parts->amplitude = formula_of(text, graph, found.amplitude, error);
    parts->rest = has_rest ? formula_of(text, graph, found.rest, error) : NULL;
    return parts->shape && parts->amplitude && (parts->rest || !has_rest);
}

bool formula_separate(const struct formula *formula, struct formula_parts *parts,
                      struct error *error) {
    struct expression whole;
    struct graph graph = {0};
    struct separation found;
    *parts = (struct formula_parts){0};
    const bool ok = parse_formula(formula->text, &whole, error) &&
                    separate(&whole.graph, whole.root, &graph, &found, error) &&
                    (!found.found || compile_parts(formula->text, &graph, found, parts, error));
    graph_close(&whole.graph);
    graph_close(&graph);
    if (!ok)
        formula_parts_free(parts);
    return ok;
}

void formula_parts_free(struct formula_parts *parts) {
    formula_free(parts->shape);
    formula_free(parts->amplitude);
    formula_free(parts->rest);
    *parts = (struct formula_parts){0};
}
