/* The CUDA back end: one stream of our own on one device. */
#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>

#include "cuda/state.cuh"
#include "poisson_strategy.cuh"

namespace {

bool check(backend *base, const char *what, cudaError_t status) {
    backend_check(base, what, poisson_cuda_failure(status));
    return status == cudaSuccess;
}

cudaStream_t queue(backend *base) {
    return static_cast<cudaStream_t>(base->stream);
}

/* Makes `later` wait for all that `earlier` holds now. */
void order_streams(CudaBackend &self, cudaStream_t earlier, cudaStream_t later) {
    if (check(&self, "marking a stream", cudaEventRecord(self.handover, earlier)))
        check(&self, "ordering two streams", cudaStreamWaitEvent(later, self.handover));
}

/* cudaSetDevice() makes a context, which takes memory and fails on a device that another process
 * owns, and a thread that has none seems to be on device 0. So only the driver's own calls can put
 * back what the caller had. We do not link with the driver, but the runtime has loaded it. */
template <class Argument>
cudaError_t (*driver_function(const char *name))(Argument) {
    return reinterpret_cast<cudaError_t (*)(Argument)>(
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
}

cudaError_t get_context(void **context) {
    static const auto get = driver_function<void **>("cuCtxGetCurrent");
    return get(context);
}

cudaError_t set_context(void *context) {
    static const auto set = driver_function<void *>("cuCtxSetCurrent");
    return set(context);
}

void select_device(CudaBackend &self) {
    if (self.entries++ > 0)
        return;
    check(&self, "asking for the current context", get_context(&self.callers_context));
    check(&self, "selecting the device", cudaSetDevice(self.device.index));
}

void restore_device(CudaBackend &self) {
    if (--self.entries == 0)
        check(&self, "restoring the current context", set_context(self.callers_context));
}

void enter(backend *base, void *caller_stream) {
    select_device(cuda_backend(base));
    order_streams(cuda_backend(base), static_cast<cudaStream_t>(caller_stream), queue(base));
}

void leave(backend *base, void *caller_stream) {
    order_streams(cuda_backend(base), queue(base), static_cast<cudaStream_t>(caller_stream));
    restore_device(cuda_backend(base));
}

void close_backend(backend *base) {
    CudaBackend &self = cuda_backend(base);
    select_device(self);
    for (cudaEvent_t event : self.marks)
        if (event)
            check(base, "destroying an event", cudaEventDestroy(event));
    if (self.handover)
        check(base, "destroying an event", cudaEventDestroy(self.handover));
    check(base, "freeing memory", cudaFree(self.scratch));
    if (self.stream)
        check(base, "destroying the stream", cudaStreamDestroy(queue(base)));
    self.entries = 1;
    restore_device(self);
    free(&self);
}

size_t available(backend *base) {
    size_t free_bytes = 0, total_bytes = 0;
    select_device(cuda_backend(base));
    check(base, "asking for free memory", cudaMemGetInfo(&free_bytes, &total_bytes));
    restore_device(cuda_backend(base));
    return free_bytes / base->sharers;
}

void zero(backend *base, void *memory, size_t bytes) {
    check(base, "clearing memory", cudaMemsetAsync(memory, 0, bytes, queue(base)));
}

/* Too little memory is the caller's to report, and spoils nothing. */
bool allocated(backend *base, cudaError_t status) {
    if (status != cudaErrorMemoryAllocation)
        return check(base, "allocating memory", status);
    cudaGetLastError();
    return false;
}

void *allocate_device(backend *base, size_t bytes) {
    void *memory = nullptr;
    if (!allocated(base, cudaMalloc(&memory, bytes ? bytes : 1)))
        return nullptr;
    zero(base, memory, bytes);
    return memory;
}

void release(backend *base, void *memory) {
    check(base, "freeing memory", cudaFree(memory));
}

void *allocate_pinned(backend *base, size_t bytes) {
    void *memory = nullptr;
    return allocated(base, cudaMallocHost(&memory, bytes ? bytes : 1)) ? memory : nullptr;
}

void release_pinned(backend *base, void *memory) {
    check(base, "freeing pinned memory", cudaFreeHost(memory));
}

void copy(backend *base, void *to, const void *from, size_t bytes) {
    check(base, "copying", cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue(base)));
}

cudaGraphExec_t record(backend *base, void (*enqueue)(void *), void *context) {
    /* Relaxed, so that neither other threads' calls nor loading a kernel's code spoils it. */
    if (!check(base, "recording a graph",
               cudaStreamBeginCapture(queue(base), cudaStreamCaptureModeRelaxed)))
        return nullptr;
    enqueue(context);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    if (check(base, "recording a graph", cudaStreamEndCapture(queue(base), &graph))) {
        check(base, "building a graph", cudaGraphInstantiateWithFlags(&ready, graph, 0));
        check(base, "freeing a graph", cudaGraphDestroy(graph));
    }
    return ready;
}

void replay(backend *base, recording **kept, void (*enqueue)(void *), void *context) {
    if (!*kept)
        *kept = reinterpret_cast<recording *>(record(base, enqueue, context));
    if (*kept)
        check(base, "launching a graph",
              cudaGraphLaunch(reinterpret_cast<cudaGraphExec_t>(*kept), queue(base)));
}

void forget(backend *base, recording *kept) {
    if (kept)
        check(base, "freeing a graph",
              cudaGraphExecDestroy(reinterpret_cast<cudaGraphExec_t>(kept)));
}

void mark(backend *base, int number) {
    check(base, "marking the queue",
          cudaEventRecord(cuda_backend(base).marks[number], queue(base)));
}

void await(backend *base, int number) {
    check(base, "queued work", cudaEventSynchronize(cuda_backend(base).marks[number]));
}

void finish(backend *base) {
    const chore &meanwhile = base->chore;
    while (meanwhile.step && cudaStreamQuery(queue(base)) == cudaErrorNotReady &&
           meanwhile.step(meanwhile.context))
        continue;
    check(base, "queued work", cudaStreamSynchronize(queue(base)));
}

const backend_type cuda_type = {
    .close = close_backend,
    .enter = enter,
    .leave = leave,
    .available = available,
    .allocate = allocate_device,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .copy = copy,
    .zero = zero,
    .judge = cuda_judge,
    .add_up = cuda_add_up,
    .replay = replay,
    .forget = forget,
    .mark = mark,
    .await = await,
    .finish = finish,
};

void describe(CudaBackend &self) {
    poisson_device &device = self.device;
    snprintf(device.name, sizeof device.name, "CUDA device %d", device.index);
    cudaDeviceProp properties;
    if (!check(&self, "reading its properties", cudaGetDeviceProperties(&properties, device.index)))
        return;
    device.processors = properties.multiProcessorCount;
    device.capability = 10 * properties.major + properties.minor;
    device.max_threads = properties.maxThreadsPerBlock;
    for (int axis = 0; axis < 3; axis++)
        device.max_block[axis] = properties.maxThreadsDim[axis];
    device.shared_per_block = properties.sharedMemPerBlockOptin;
    device.shared_per_processor = properties.sharedMemPerMultiprocessor;
    device.cache = size_t(properties.l2CacheSize);
    device.memory = properties.totalGlobalMem;
    snprintf(device.name, sizeof device.name, "%.127s", properties.name);
}

void create_resources(CudaBackend &self) {
    cudaStream_t stream = nullptr;
    check(&self, "creating a stream", cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    self.stream = stream;
    for (cudaEvent_t &event : self.marks)
        check(&self, "creating an event", cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(&self, "creating an event",
          cudaEventCreateWithFlags(&self.handover, cudaEventDisableTiming));
    if (check(&self, "allocating memory", cudaMalloc(&self.scratch, sizeof(Scratch)))) {
        zero(&self, self.scratch, sizeof(Scratch));
        self.never = &self.scratch->never;
    }
    if (self.failure.code == POISSON_OK && cuda_preload_monitor())
        error_set(&self.failure, POISSON_ERROR_MACHINE,
                  "this build has no code that runs on %s; configure it with --with-cuda-arch=%d, "
                  "or set kernel.backend to \"cpu\"",
                  self.device.name, self.device.capability);
}

} // namespace

int cuda_device_count(error *why) {
    /* A driver serves later toolkits of its major release, but lacks their newer calls, and
     * cudaLaunchKernelEx() came with 11.8. */
    constexpr int NEEDED = CUDART_VERSION < 12000 ? 11080 : CUDART_VERSION / 1000 * 1000;
    int count = 0, driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
    if (status == cudaSuccess && count > 0 && driver >= NEEDED)
        return count;
    cudaGetLastError();
    if (!has_driver)
        error_set(why, POISSON_ERROR_MACHINE, "no NVIDIA driver is installed");
    else if (driver < NEEDED)
        error_set(why, POISSON_ERROR_MACHINE,
                  "the NVIDIA driver supports CUDA %d.%d, and this build needs %d.%d; update it",
                  driver / 1000, driver % 1000 / 10, NEEDED / 1000, NEEDED % 1000 / 10);
    else
        error_set(why, POISSON_ERROR_MACHINE, "no GPU can be used: %s", cudaGetErrorString(status));
    return 0;
}

backend *cuda_backend_open(int device, error *failure) {
    const int count = cuda_device_count(failure);
    if (count == 0)
        return nullptr;
    if (device < 0 || device >= count) {
        error_set(failure, POISSON_ERROR_MACHINE,
                  "there is no CUDA device %d: this machine has %d, numbered from 0", device,
                  count);
        return nullptr;
    }
    auto *self = static_cast<CudaBackend *>(allocate(1, sizeof(CudaBackend), failure));
    if (!self)
        return nullptr;
    self->type = &cuda_type;
    self->threads = self->sharers = 1;
    self->device.backend = POISSON_CUDA;
    self->device.index = device;
    describe(*self);
    select_device(*self);
    create_resources(*self);
    const bool ready = backend_wait(self, failure);
    restore_device(*self);
    if (ready)
        return self;
    close_backend(self);
    return nullptr;
}

int cuda_current_device(void) {
    void *context = nullptr;
    int device = 0;
    if (get_context(&context) == cudaSuccess && context && cudaGetDevice(&device) != cudaSuccess)
        cudaGetLastError();
    return device;
}

int cuda_device_of(const void *memory) {
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) {
        cudaGetLastError();
        return -1;
    }
    const bool on_device =
        attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
    return on_device ? attributes.device : -1;
}
