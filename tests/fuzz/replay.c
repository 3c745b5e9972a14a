/* Runs a fuzz target on its corpus, without libFuzzer, so that every finding stays a test. The
 * program fuzz_NAME reads corpus/NAME. */
#include <glob.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "support/support.h"

enum { MAX_INPUT = 1 << 20 };

static void replay(const char *path) {
    static uint8_t bytes[MAX_INPUT];
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    /* A copy of just that size lets the sanitizers see a read past its end. */
    uint8_t *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    fprintf(stderr, "%s\n", path);
    LLVMFuzzerTestOneInput(memcpy(copy, bytes, size), size);
    free(copy);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 0 && strrchr(argv[0], '_'));
    char pattern[256];
    snprintf(pattern, sizeof pattern, "tests/fuzz/corpus/%s/*", strrchr(argv[0], '_') + 1);
    glob_t corpus;
    REQUIRE(glob(source_path(pattern).text, 0, NULL, &corpus) == 0);
    for (size_t i = 0; i < corpus.gl_pathc; i++)
        replay(corpus.gl_pathv[i]);
    globfree(&corpus);
    return 0;
}
