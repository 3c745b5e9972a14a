/* The copies of formulas' programs and tables in a back end's memory. */
#ifndef ASSEMBLE_PROGRAMS_H
#define ASSEMBLE_PROGRAMS_H

#include "backend.h"
#include "model/model.h"

struct program_store;

/* NULL if memory ran out. */
struct program_store *program_store_create(struct backend *backend, struct error *error);
void program_store_destroy(struct program_store *store); /* Takes NULL. */

/* The program of a field that is a formula. It copies and waits only if the formula is new to the
 * field at that address. The program stays valid until the field changes, as it does with any table
 * if it reads one. */
bool program_store_get(struct program_store *store, const struct field *field,
                       struct formula_program *program, struct error *error);

#endif
