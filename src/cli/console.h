/* What the command prints, and its exit status. Under MPI only rank 0 speaks. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <jansson.h>
#include <stdbool.h>

#include "poisson.h"

/* Besides these, a poisson_code is its own exit status. */
enum { EXIT_MACHINE = 1, EXIT_USAGE = 2, EXIT_NOT_MET = 3, EXIT_SIGNAL = 128 };

/* Before anything opens a file: guards the standard streams, and makes failed writes errors. */
void console_open(void);

/* Silences every rank but the first. */
void console_join_ranks(int rank, int count);
int console_ranks(void);

/* Use this, not fflush: it keeps the cause of a failure for console_close. */
bool console_flush(void);

/* Returns `status`; or EXIT_MACHINE, in place of 0, if standard output could not be written. */
int console_close(int status);

/* One line on standard error. Returns `status`. */
__attribute__((format(printf, 2, 3))) int complain(int status, const char *format, ...);

/* The simulation's message, unless `code` is POISSON_OK. Returns the exit status. */
int complain_of(const poisson_simulation *simulation, poisson_code code);

/* A poisson_note_callback. */
void console_note(void *context, const char *text);

/* Whether standard error is a terminal on which a line can be redrawn. */
bool console_is_terminal(void);

/* Shows a line of progress: in place on a terminal, where the next message or NULL clears it. */
void console_status(const char *text);

/* A figure with its unit, returned by value so that it can be an argument. */
struct figure {
    char text[64];
};

struct figure duration_figure(double seconds);
struct figure bytes_figure(double bytes);
struct figure rate_figure(double rate); /* Three digits or more, and no exponent. */
struct figure block_figure(const int block[3]);

const char *backend_name(poisson_backend backend);
const char *precision_name(poisson_precision precision);

/* A JSON number; or null if it is not finite. */
json_t *json_figure(double number);

/* Takes over the item. After a failure the array is NULL, so that no partial list is printed. */
void json_append(json_t **array, json_t *item);

/* Prints and frees an object, which is NULL if it could not be made. Returns the exit status. */
int print_json(json_t *object);

#endif
