#include "api/processor.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static int choose_device(const struct settings *settings, const struct comm *comm, int devices) {
    if (settings_given(settings, KEY_KERNEL_DEVICE))
        return settings->kernel.device;
    /* A rank that has selected a device of its own keeps it; 0 is only what threads start with. */
    const int current = cuda_current_device();
    return current > 0 ? current : comm->node_rank % devices;
}

static int choose_threads(const struct settings *settings, const struct comm *comm) {
    if (settings->kernel.threads > 0)
        return settings->kernel.threads;
    if (comm->node_count == 1 || getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    /* Ranks that the launcher has not bound would each start a thread for every core. */
    const long share = sysconf(_SC_NPROCESSORS_ONLN) / comm->node_count;
    return share < 1 ? 1 : share < omp_get_max_threads() ? (int)share : omp_get_max_threads();
}

static bool require_gpu(const struct settings *settings, int devices, const struct error *why,
                        struct error *error) {
    if (devices > 0 || settings->kernel.backend != BACKEND_CUDA)
        return true;
    error_set(error, POISSON_ERROR_MACHINE,
              "\"cuda\" cannot run here: %s; \"auto\" or \"cpu\" would use the CPU", why->message);
    origin_prefix(error, &settings->origins[KEY_KERNEL_BACKEND]);
    return false;
}

/* So that naming a plugin for the CPU is enough to run it on a machine with a GPU. */
static bool wants_cpu(const struct settings *settings, const struct registry *registry) {
    if (settings->kernel.backend != BACKEND_AUTO)
        return settings->kernel.backend == BACKEND_CPU;
    const poisson_strategy *found = NULL;
    struct error absent;
    return !registry_find(registry, settings->kernel.strategy, POISSON_CUDA, &found, &absent) &&
           registry_find(registry, settings->kernel.strategy, POISSON_CPU, &found, &absent);
}

bool processor_choose(struct processor *processor, const struct settings *settings,
                      const struct registry *registry, const struct comm *comm,
                      const struct notes *notes, struct error *error) {
    struct error why = {0};
    const int devices = wants_cpu(settings, registry) ? 0 : cuda_device_count(&why);
    if (!comm_agree(comm, require_gpu(settings, devices, &why, error), error))
        return false;
    const bool on_cpu = comm_any(comm, devices == 0);
    if (!on_cpu && devices > 0) {
        *processor = (struct processor){POISSON_CUDA, choose_device(settings, comm, devices), 0};
        return true;
    }
    if (settings->kernel.device > 0)
        origin_note(notes, &settings->origins[KEY_KERNEL_DEVICE], "not used on the CPU");
    *processor = (struct processor){POISSON_CPU, 0, choose_threads(settings, comm)};
    return true;
}

bool processor_is_open(const struct processor *processor, const struct backend *backend) {
    if (!backend || backend->device.backend != processor->backend)
        return false;
    return processor->backend == POISSON_CUDA ? backend->device.index == processor->device
                                              : backend->device.processors == processor->threads;
}

struct backend *processor_open(const struct processor *processor, const struct settings *settings,
                               struct error *error) {
    if (processor->backend == POISSON_CPU)
        return cpu_backend_open(processor->threads, error);
    struct backend *backend = cuda_backend_open(processor->device, error);
    if (!backend && settings_given(settings, KEY_KERNEL_DEVICE))
        origin_prefix(error, &settings->origins[KEY_KERNEL_DEVICE]);
    return backend;
}
