#include "api/processor.h"

#include "cpu/machine.h"

static int choose_device(const struct settings *settings, const struct comm *comm, int devices) {
    if (settings_given(settings, KEY_KERNEL_DEVICE))
        return settings->kernel.device;
    /* A rank that has selected a device of its own keeps it; 0 is only what threads start with. */
    const int current = cuda_current_device();
    return current > 0 ? current : comm->node_rank % devices;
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
    const int ranks = comm->node_count;
    const int threads = settings->kernel.threads > 0 ? settings->kernel.threads
                                                     : machine_threads(comm->node_cores, ranks);
    if (comm_any(comm, devices == 0) || devices == 0) {
        if (settings->kernel.device > 0)
            origin_note(notes, &settings->origins[KEY_KERNEL_DEVICE], "not used on the CPU");
        *processor = (struct processor){POISSON_CPU, 0, threads, ranks};
        return true;
    }
    /* Ranks that name their devices may all name the same one. */
    const int sharers =
        settings_given(settings, KEY_KERNEL_DEVICE) ? ranks : (ranks + devices - 1) / devices;
    *processor =
        (struct processor){POISSON_CUDA, choose_device(settings, comm, devices), threads, sharers};
    return true;
}

bool processor_is_open(const struct processor *processor, const struct backend *backend) {
    return backend && backend->device.backend == processor->backend &&
           backend->device.index == processor->device && backend->threads == processor->threads &&
           backend->sharers == processor->sharers;
}

struct backend *processor_open(const struct processor *processor, const struct settings *settings,
                               struct error *error) {
    const bool on_cpu = processor->backend == POISSON_CPU;
    struct backend *backend = on_cpu ? cpu_backend_open(processor->threads, error)
                                     : cuda_backend_open(processor->device, error);
    if (backend) {
        backend->threads = processor->threads;
        backend->sharers = processor->sharers;
    } else if (!on_cpu && settings_given(settings, KEY_KERNEL_DEVICE)) {
        origin_prefix(error, &settings->origins[KEY_KERNEL_DEVICE]);
    }
    return backend;
}
