/* The copy engine of compute capability 9.0, which moves whole rows between global and shared
 * memory for one instruction of one thread. Addresses and sizes are multiples of 16 bytes. */
#ifndef KERNELS_CUDA_FUSED_BULK_CUH
#define KERNELS_CUDA_FUSED_BULK_CUH

#include <cstdint>

#include "cuda/fused/shape.cuh"

#if CUDART_VERSION >= FIRST_CUDA_WITH_BULK_COPIES &&                                               \
    __CUDA_ARCH__ >= 10 * FIRST_CAPABILITY_WITH_BULK_COPIES
#define HAS_BULK_COPIES 1
#endif

/* The instruction, if that operand is not 0. A predicate costs less than a branch. */
#define IF_WANTED(operand, instruction)                                                            \
    "{ .reg .pred p; setp.ne.b32 p, %" #operand ", 0; @p " instruction " }"

__device__ __forceinline__ unsigned shared_address(const void *pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

/* Lives in shared memory, and counts the bytes of one batch of loads after another. */
struct LoadBarrier {
    uint64_t state;

    __device__ __forceinline__ void open(int senders) {
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(senders)
                     : "memory");
    }
    __device__ __forceinline__ void close() {
        asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(shared_address(this)) : "memory");
    }
    /* Each sender does this once for a batch, before or after its loads. */
    __device__ __forceinline__ void announce(int bytes, bool wanted) {
        asm volatile(IF_WANTED(2, "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;")::"r"(
                         shared_address(this)),
                     "r"(bytes), "r"(int(wanted))
                     : "memory");
    }
    __device__ __forceinline__ void load(unsigned to, const void *from, int bytes, bool wanted) {
        asm volatile(IF_WANTED(4,
                               "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                               " [%0], [%1], %2, [%3];")::"r"(to),
                     "l"(from), "r"(bytes), "r"(shared_address(this)), "r"(int(wanted))
                     : "memory");
    }
    /* Batches count from 0. */
    __device__ __forceinline__ void await(unsigned batch) {
        for (unsigned arrived = 0; !arrived;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                         " selp.u32 %0, 1, 0, p; }"
                         : "=r"(arrived)
                         : "r"(shared_address(this)), "r"(batch & 1)
                         : "memory");
    }
};

/* Before a barrier: lets the copies that follow it see what this thread wrote to shared memory. */
__device__ __forceinline__ void show_to_copy_engine() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void bulk_store(void *to, unsigned from, int bytes, bool wanted) {
    asm volatile(
        IF_WANTED(3, "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;")::"l"(to),
        "r"(from), "r"(bytes), "r"(int(wanted))
        : "memory");
}

__device__ __forceinline__ void commit_bulk_stores() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

/* Until this thread's committed stores have read their shared memory. */
__device__ __forceinline__ void await_bulk_stores() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/* True in one lane of a warp, always the same. The compiler then knows that a copy is issued once.
 */
__device__ __forceinline__ bool is_elected_lane() {
    unsigned elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(elected));
    return elected;
}

#endif
