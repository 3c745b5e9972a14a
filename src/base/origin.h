/* Where a setting came from, and messages that say so: `file:line: key: cause; remedy`. */
#ifndef BASE_ORIGIN_H
#define BASE_ORIGIN_H

#include "base/error.h"

enum { ORIGIN_FORMULAS = 3 };

struct origin {
    bool given;        /* False for a default. */
    const char *place; /* A file or a flag such as "--set"; NULL for a call of the library. */
    int line;          /* 0 if there is none. */
    char key[48];      /* In full, also for a default: "boundary.x_min.flux". */
    const char *formulas[ORIGIN_FORMULAS]; /* For each of the key's numbers that names a parameter:
                                              its text. */
};

/* Puts the place and the key before an error from a lower layer, and keeps its code. */
void origin_prefix(struct error *error, const struct origin *origin);

/* An input error about a setting, which is false. The format gives "cause; remedy". */
#define FAIL_SETTING(error, origin, ...)                                                           \
    (error_set(error, POISSON_ERROR_INPUT, __VA_ARGS__), origin_prefix(error, origin), false)

__attribute__((format(printf, 3, 4))) void
origin_note(const struct notes *notes, const struct origin *origin, const char *format, ...);

#endif
