/* How the layers report failure: a function returns false or NULL and fills in an error. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#include "poisson.h"

#ifdef __cplusplus
extern "C" {
#endif

struct error {
    poisson_code code;
    char message[2048]; /* Where, what, and how to mend it. No full stop or newline at the end. */
};

__attribute__((format(printf, 3, 4))) void error_set(struct error *error, poisson_code code,
                                                     const char *format, ...);

/* Puts text before the message, for a caller that knows where the fault lies. */
__attribute__((format(printf, 2, 3))) void error_prefix(struct error *error, const char *format,
                                                        ...);

/* `return FAIL_INPUT(error, ...)`. As macros they let the analyser see that the result is false. */
#define FAIL_INPUT(error, ...) (error_set(error, POISSON_ERROR_INPUT, __VA_ARGS__), false)
#define FAIL_MACHINE(error, ...) (error_set(error, POISSON_ERROR_MACHINE, __VA_ARGS__), false)

/* Zeroed host memory, to be freed with free(); or NULL, with the size in the error. */
void *allocate(size_t count, size_t size, struct error *error);

/* Where remarks go that are no errors. The library itself never prints. */
struct notes {
    void (*receive)(void *context, const char *text); /* May be NULL. */
    void *context;
};

__attribute__((format(printf, 2, 3))) void note(const struct notes *notes, const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
