/* The problem of problem.py, for the drivers in C. */
#ifndef PEERS_PROBLEM_H
#define PEERS_PROBLEM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3 };

/* The source at the node with this number, counted with x fastest. */
static inline double source_at(int64_t node) {
    for (int round = 0; round < 3; round++)
        node = ((node ^ (node >> 16)) * 0x45D9F3B) & 0xFFFFFFFF;
    return (double)node / 0x1p31 - 1;
}

static inline int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* `answer` is the sums of u f and of u u. */
static inline void print_result(const char *program, double seconds[REPEATS],
                                const double answer[2], const char *note) {
    qsort(seconds, REPEATS, sizeof *seconds, compare_seconds);
    printf(
        "{\"program\": \"%s\", \"seconds\": %.9g, \"answer\": [%.17g, %.17g], \"note\": \"%s\"}\n",
        program, seconds[REPEATS / 2], answer[0], answer[1], note);
    fflush(stdout);
}

#endif
