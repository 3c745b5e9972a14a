#include "backend.h"

void backend_check(struct backend *backend, const char *what, const char *failure) {
    if (failure && backend->failure.code == POISSON_OK)
        error_set(&backend->failure, POISSON_ERROR_MACHINE, "%s failed on %s: %s", what,
                  backend->device.name, failure);
}

bool backend_wait(struct backend *backend, struct error *error) {
    backend->type->finish(backend);
    if (backend->failure.code == POISSON_OK)
        return true;
    *error = backend->failure;
    return false;
}

bool backend_fetch(struct backend *backend, void *host, const void *from, size_t bytes,
                   struct error *error) {
    backend->type->copy(backend, host, from, bytes);
    return backend_wait(backend, error);
}

void *backend_allocate(struct backend *backend, size_t bytes, struct error *error) {
    void *memory = backend->type->allocate(backend, bytes);
    if (!memory)
        error_set(error, POISSON_ERROR_MACHINE,
                  "out of memory on %s: %.3g GB more are needed and %.3g GB are free; use a "
                  "smaller grid, float32 or more ranks",
                  backend->device.name, 1e-9 * (double)bytes,
                  1e-9 * (double)backend->type->available(backend));
    return memory;
}

#ifndef HAVE_CUDA
int cuda_device_count(struct error *why) {
    error_set(why, POISSON_ERROR_MACHINE,
              "this build has no CUDA; install the CUDA toolkit and build again");
    return 0;
}

struct backend *cuda_backend_open(int device, struct error *error) {
    (void)device;
    cuda_device_count(error);
    return NULL;
}

int cuda_current_device(void) {
    return 0;
}

int cuda_device_of(const void *memory) {
    (void)memory;
    return -1;
}
#endif
