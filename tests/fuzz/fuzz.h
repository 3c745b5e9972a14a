/* Each fuzz_NAME.c defines this, for libFuzzer and for the replay of corpus/NAME. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The path of a file of this name, in a directory that is removed at exit, with these bytes. */
const char *fuzz_file(const char *name, const uint8_t *data, size_t size);

/* Opens the bytes as a field file of this name, and reads it if it opens. */
void fuzz_field_reader(const char *name, const uint8_t *data, size_t size);

#endif
