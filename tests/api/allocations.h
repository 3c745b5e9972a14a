/* Counts the library's own allocations of host memory, and makes one of them fail.
 *
 * Those inside other libraries are left alone: OpenMP and libconfig end the process if theirs fail.
 */
#ifndef TESTS_API_ALLOCATIONS_H
#define TESTS_API_ALLOCATIONS_H

#include <stddef.h>

/* Starts to count. Allocation number `failing`, from 1, returns NULL; with 0 none does. */
void allocations_watch(long failing);
/* Stops, and returns how many were asked for. */
long allocations_unwatch(void);

/* The bytes that the whole process holds on the heap. */
size_t heap_bytes(void);

#endif
