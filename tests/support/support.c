#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scramble.h"

enum { EXIT_SKIPPED = 77, EXIT_BROKEN = 99 };

static poisson_backend selected = POISSON_CPU;
static struct test_path scratch;

void require_gpu(void) {
    struct error why = {0};
    if (cuda_device_count(&why) > 0)
        return;
    printf("SKIP: no GPU: %s\n", why.message);
    exit(EXIT_SKIPPED);
}

void select_backend(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "cpu") == 0)
        return;
    if (strcmp(argv[1], "cuda") != 0) {
        fprintf(stderr, "usage: %s [cpu|cuda]\n", argv[0]);
        exit(EXIT_BROKEN);
    }
    require_gpu();
    selected = POISSON_CUDA;
}

poisson_backend test_backend(void) {
    return selected;
}

const char *test_backend_name(void) {
    return selected == POISSON_CUDA ? "cuda" : "cpu";
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

/* SplitMix64. */
uint64_t random_word(uint64_t *state) {
    return scramble(*state += 0x9e3779b97f4a7c15U);
}

double random_real(uint64_t *state, double low, double high) {
    return low + (high - low) * 0x1p-53 * (double)(random_word(state) >> 11);
}

int random_integer(uint64_t *state, int low, int high) {
    return low + (int)(random_word(state) % ((uint64_t)(high - low) + 1));
}

static struct test_path join(const char *directory, const char *name) {
    struct test_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", directory, name);
    assert_in_range(length, 0, sizeof path.text - 1);
    return path;
}

static struct test_path under(const char *variable, const char *fallback, const char *name) {
    const char *directory = getenv(variable);
    return join(directory ? directory : fallback, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct test_path scratch_path(const char *name) {
    if (!scratch.text[0]) {
        scratch = under("TMPDIR", "/tmp", "poisson-test-XXXXXX");
        assert_non_null(mkdtemp(scratch.text));
        assert_int_equal(atexit(remove_scratch), 0);
    }
    return join(scratch.text, name);
}

struct test_path scratch_file(const char *name, const char *text) {
    struct test_path path = scratch_path(name);
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* The fallbacks serve a test that is started by hand in build/. */
struct test_path source_path(const char *name) {
    return under("POISSON_SOURCE_DIR", "..", name);
}

struct test_path build_path(const char *name) {
    return under("POISSON_BUILD_DIR", ".", name);
}
