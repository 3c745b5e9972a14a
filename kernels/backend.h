/* A back end: the memory and the queue of one processor.
 *
 * Work is enqueued in order and may run later. The first failure sticks, and the next wait reports
 * it, so that a method need not check each launch.
 */
#ifndef KERNELS_BACKEND_H
#define KERNELS_BACKEND_H

#include "base/error.h"
#include "poisson_strategy.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { BACKEND_MARKS = 8 };

/* Decides on the device when queued passes are to do nothing more. */
struct monitor {
    double threshold; /* For the measure as reduced: a sum of squares, or a largest magnitude. */
    double measured;  /* Of the last pass that ran. */
    int64_t passes;   /* Judged so far, the one that raised `stop` included. */
    int stop;         /* Raised by a measure that is at most the threshold, or not finite. */
};

struct backend;
struct recording;

struct backend_type {
    void (*close)(struct backend *backend);
    /* Bracket every use. `enter` selects the device and keeps denormals, and the queue then waits
     * for the caller's stream; `leave` puts back what it found, and the stream waits in turn. */
    void (*enter)(struct backend *backend, void *caller_stream);
    void (*leave)(struct backend *backend, void *caller_stream);

    /* This process's share of the free memory. */
    size_t (*available)(struct backend *backend);
    /* Zeroed and aligned to 256 bytes; NULL if there is too little. */
    void *(*allocate)(struct backend *backend, size_t bytes);
    void (*release)(struct backend *backend, void *memory);
    /* Host memory that copies can use while the host goes on. Not zeroed. */
    void *(*allocate_pinned)(struct backend *backend, size_t bytes);
    void (*release_pinned)(struct backend *backend, void *memory);

    /* Either end may be on the host; leave it alone until a wait or a later mark has passed. */
    void (*copy)(struct backend *backend, void *to, const void *from, size_t bytes);
    void (*zero)(struct backend *backend, void *memory, size_t bytes);

    /* Combines the parts of a measure in a fixed order and updates the monitor, unless it has
     * stopped. Both lie in the back end's memory. */
    void (*judge)(struct backend *backend, poisson_measure measure, const double *partials,
                  int64_t count, struct monitor *monitor);
    /* Sums parts in a fixed order into `*sum`, in the back end's memory. */
    void (*add_up)(struct backend *backend, const double *partials, int64_t count, double *sum);

    /* Enqueues what `enqueue` does. CUDA calls it only while `*recording` is NULL, keeps a graph
     * there and replays that, so `enqueue` must not wait, nor keep count of its calls. */
    void (*replay)(struct backend *backend, struct recording **recording,
                   void (*enqueue)(void *context), void *context);
    void (*forget)(struct backend *backend, struct recording *recording); /* Takes NULL. */

    /* `await` blocks until the queue has passed the latest `mark` of that number. */
    void (*mark)(struct backend *backend, int mark);
    void (*await)(struct backend *backend, int mark);
    void (*finish)(struct backend *backend);
};

/* Work for the host while `finish` waits for a GPU, in short steps. False if none was left. */
struct chore {
    bool (*step)(void *context);
    void *context;
};

struct backend {
    const struct backend_type *type;
    poisson_device device;
    int threads;          /* For work on the host. */
    int sharers;          /* The processes, this one included, that draw on the same memory. */
    void *stream;         /* CUDA: the queue, a cudaStream_t of our own. */
    const int *never;     /* A stop flag that stays 0, for passes that no monitor watches. */
    struct error failure; /* The first one; its code is POISSON_OK until then. */
    struct chore chore;
};

/* `threads` 0 means as many as the machine allows. */
struct backend *cpu_backend_open(int threads, struct error *error);

/* The usable GPUs. If there are none, `why` says whether build, driver or card is missing. */
int cuda_device_count(struct error *why);
struct backend *cuda_backend_open(int device, struct error *error);
/* The device of this thread's context, or 0 if it has none; and the one that holds `memory`, or -1.
 */
int cuda_current_device(void);
int cuda_device_of(const void *memory);

/* Keeps a strategy's or an operation's failure, if it is the first. Takes NULL for success. */
void backend_check(struct backend *backend, const char *what, const char *failure);

/* Waits for the queue, and reports any failure so far. */
bool backend_wait(struct backend *backend, struct error *error);

/* Copies and waits: for small results. */
bool backend_fetch(struct backend *backend, void *host, const void *from, size_t bytes,
                   struct error *error);

/* `allocate`, with the amounts in the error. */
void *backend_allocate(struct backend *backend, size_t bytes, struct error *error);

#ifdef __cplusplus
}
#endif

#endif
