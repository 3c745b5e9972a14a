/* Where a setting came from, and messages that say so: `file:line: key: cause; remedy`. */
#ifndef BASE_ORIGIN_H
#define BASE_ORIGIN_H

#include "base/error.h"

struct origin {
    bool given;        /* False for a default. */
    const char *place; /* A file or a flag such as "--set"; NULL for a call of the library. */
    int line;          /* 0 if there is none. */
    char key[48];      /* In full, also for a default: "boundary.x_min.flux". */
};

/* An input error about a setting. The format gives "cause; remedy". */
__attribute__((format(printf, 3, 4))) void
origin_error(struct error *error, const struct origin *origin, const char *format, ...);

/* `return FAIL_SETTING(error, &settings->origins[KEY_TIME_STEP], "%g is unstable; ...", step)` */
#define FAIL_SETTING(error, origin, ...) (origin_error(error, origin, __VA_ARGS__), false)

/* Puts the place and the key before an error from a lower layer, and keeps its code. */
void origin_prefix(struct error *error, const struct origin *origin);

__attribute__((format(printf, 3, 4))) void
origin_note(const struct notes *notes, const struct origin *origin, const char *format, ...);

#endif
