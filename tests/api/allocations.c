#include "api/allocations.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "poisson.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the allocators that ours stand before. */
#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
size_t __sanitizer_get_current_allocated_bytes(void);
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *memory, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

/* The loader allocates before any sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

static void *library; /* Where it is loaded; NULL while nothing is watched. */
static long failing_number;
static atomic_long counted;

static void *module_of(const void *address) {
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

void allocations_watch(long failing) {
    failing_number = failing;
    counted = 0;
    library = module_of(poisson_version());
}

long allocations_unwatch(void) {
    library = NULL;
    return counted;
}

UNCHECKED static bool fails(const void *caller) {
    if (!library || module_of(caller) != library || ++counted != failing_number)
        return false;
    errno = ENOMEM;
    return true;
}

UNCHECKED void *malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

UNCHECKED void *realloc(void *memory, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : REAL(realloc)(memory, size);
}

UNCHECKED int posix_memalign(void **memory, size_t alignment, size_t size) {
    void *block = fails(__builtin_return_address(0)) ? NULL : REAL(memalign)(alignment, size);
    if (!block)
        return ENOMEM;
    *memory = block;
    return 0;
}

size_t heap_bytes(void) {
#ifdef __SANITIZE_ADDRESS__
    return __sanitizer_get_current_allocated_bytes();
#else
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#endif
}
