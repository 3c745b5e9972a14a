/* The choice of the processor that a simulation runs on. */
#ifndef API_PROCESSOR_H
#define API_PROCESSOR_H

#include "parallel/comm.h"
#include "settings/settings.h"
#include "strategies.h"

struct processor {
    poisson_backend backend;
    int device;  /* CUDA. */
    int threads; /* On the host. */
    int sharers; /* The ranks that use its memory. */
};

/* Looks at the thread's current device, so call it outside any back end. It is collective: all
 * ranks take the same kind of back end. */
bool processor_choose(struct processor *processor, const struct settings *settings,
                      const struct registry *registry, const struct comm *comm,
                      const struct notes *notes, struct error *error);

/* Whether `backend`, which may be NULL, is that processor's. */
bool processor_is_open(const struct processor *processor, const struct backend *backend);

/* Not collective. */
struct backend *processor_open(const struct processor *processor, const struct settings *settings,
                               struct error *error);

#endif
