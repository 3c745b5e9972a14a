/* What every C test needs: cmocka, the back end under test, random numbers and scratch files. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

/* cmocka.h expects these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "backend.h"

/* cmocka does not declare that a failed assertion never returns, so tell the analyser. */
#ifdef __clang_analyzer__
#include <stdlib.h>
#undef assert_true
#undef assert_false
#undef assert_non_null
#undef fail
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define fail() abort()
#endif

/* Call first in main. The one argument is `cpu`, the default, or `cuda`. */
void select_backend(int argc, char **argv);
/* Says why and exits with 77, the status of a skipped test, if there is no usable GPU. */
void require_gpu(void);

poisson_backend test_backend(void);
const char *test_backend_name(void); /* As `kernel.backend` takes it. */

/* Close it with `backend->type->close(backend)`. */
static inline struct backend *open_test_backend(void) {
    struct error error = {0};
    struct backend *backend =
        test_backend() == POISSON_CUDA ? cuda_backend_open(0, &error) : cpu_backend_open(0, &error);
    if (!backend)
        fail_msg("%s", error.message);
    return backend;
}

/* Fails unless |actual - expected| <= tolerance. A NaN fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file, int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* The same sequence on every machine. `*state` starts as any seed. */
uint64_t random_word(uint64_t *state);
double random_real(uint64_t *state, double low, double high);
int random_integer(uint64_t *state, int low, int high); /* Both ends included. */

struct test_path {
    char text[4096];
};

/* A file in a directory of this process's own, which is removed at exit. */
struct test_path scratch_path(const char *name);
/* Writes `text` to such a file. */
struct test_path scratch_file(const char *name, const char *text);
/* A file of the source tree, and one of the build tree. */
struct test_path source_path(const char *name);
struct test_path build_path(const char *name);

#endif
