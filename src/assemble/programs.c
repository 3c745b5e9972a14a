#include "assemble/programs.h"

#include <stdlib.h>

struct stored_program {
    const struct field *field;
    uint64_t fingerprint;
    void *memory; /* The code, and then the constants. */
    struct stored_program *next;
};

struct program_store {
    struct backend *backend;
    struct stored_program *first;
    void *tables; /* All formulas share them. */
    uint64_t table_hash;
};

struct program_store *program_store_create(struct backend *backend, struct error *error) {
    struct program_store *store = allocate(1, sizeof *store, error);
    if (store)
        store->backend = backend;
    return store;
}

static void release(struct backend *backend, void **memory) {
    if (*memory)
        backend->type->release(backend, *memory);
    *memory = NULL;
}

void program_store_destroy(struct program_store *store) {
    if (!store)
        return;
    release(store->backend, &store->tables);
    while (store->first) {
        struct stored_program *stored = store->first;
        store->first = stored->next;
        release(store->backend, &stored->memory);
        free(stored);
    }
    free(store);
}

static struct stored_program *place_for(struct program_store *store, const struct field *field,
                                        struct error *error) {
    for (struct stored_program *stored = store->first; stored; stored = stored->next)
        if (stored->field == field)
            return stored;
    struct stored_program *added = allocate(1, sizeof *added, error);
    if (added) {
        *added = (struct stored_program){.field = field, .next = store->first};
        store->first = added;
    }
    return added;
}

static bool upload(struct backend *backend, const struct formula *formula,
                   struct stored_program *stored, struct error *error) {
    const struct formula_program *program = formula_program(formula);
    const size_t code = (size_t)program->length * sizeof *program->code;
    const size_t constants = (size_t)program->constant_count * sizeof *program->constants;
    release(backend, &stored->memory);
    stored->memory = backend_allocate(backend, code + constants, error);
    if (!stored->memory)
        return false;
    stored->fingerprint = formula_fingerprint(formula);
    backend->type->copy(backend, stored->memory, program->code, code);
    backend->type->copy(backend, (char *)stored->memory + code, program->constants, constants);
    return backend_wait(backend, error);
}

static bool upload_tables(struct program_store *store, const struct formula_scope *scope,
                          struct error *error) {
    struct backend *backend = store->backend;
    const size_t bytes = (size_t)scope->table_length * sizeof *scope->tables;
    if (store->tables && store->table_hash == scope->table_hash)
        return true;
    release(backend, &store->tables);
    store->tables = backend_allocate(backend, bytes, error);
    if (!store->tables)
        return false;
    store->table_hash = scope->table_hash;
    backend->type->copy(backend, store->tables, scope->tables, bytes);
    return backend_wait(backend, error);
}

bool program_store_get(struct program_store *store, const struct field *field,
                       struct formula_program *program, struct error *error) {
    *program = *formula_program(field->formula);
    if (store->backend->device.backend == POISSON_CPU)
        return true;
    struct stored_program *stored = place_for(store, field, error);
    if (!stored)
        return false;
    const bool current =
        stored->memory && stored->fingerprint == formula_fingerprint(field->formula);
    if (!current && !upload(store->backend, field->formula, stored, error))
        return false;
    if (program->tables && !upload_tables(store, formula_scope(field->formula), error))
        return false;
    program->tables = program->tables ? store->tables : NULL;
    program->code = stored->memory;
    program->constants = (const double *)(program->code + program->length);
    return true;
}
