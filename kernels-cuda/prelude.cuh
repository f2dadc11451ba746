// CUDA's side of the vocabulary that the kernels are written in.

// CUB comes before our macros, whose names it also uses. It is slow to compile, so the portable
// kernels go without.
#ifdef USES_CUB
#include <cub/agent/single_pass_scan_operators.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cooperative_groups.h>
#endif

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static_assert(sizeof(long) == 8, "OpenCL's long has 64 bits");

#include "tuning.h"

#define HAS_F64 1
#define HAS_ATOMIC64 1

// `resident` blocks must fit on a multiprocessor, which bounds their registers.
#define KERNEL_OF(threads, resident) extern "C" __global__ void __launch_bounds__(threads, resident)
#define KERNEL_FOR(resident) KERNEL_OF(THREADS, resident)
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define SHARED __shared__
#define CONSTANT static __device__ const
#define GLOBAL
#define IN_SHARED
#define SCALAR(type, name) type *name
#define AT(name) (name)
#define UNROLL _Pragma("unroll")
#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define BLOCKS gridDim.x
#define LANE (THREAD % 32)
#define WARP (THREAD / 32)
#define WHOLE_WARP 0xffffffffu
#define BARRIER() __syncthreads()
#define GLOBAL_BARRIER() __syncthreads()

#define as_uint __float_as_uint
#define as_float __uint_as_float
#define as_ulong(value) ((ulong)__double_as_longlong(value))
#define as_double(bits) __longlong_as_double((long long)(bits))
#define popcount(bits) ((uint)__popc(bits))
#define clz __clz
// To an int; any value out of range gives some int.
#define truncated(value) ((int)(value))
#define mul_hi __umulhi

#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_or atomicOr
#define atomic_xor atomicXor
#define atomic_cmpxchg atomicCAS
#define atomic_inc(address) atomicAdd(address, 1u)
#define atom_min(address, value) atomicMin((unsigned long long *)(address), value)
#define load_relaxed(address) __ldcg(address)
#define load_relaxed64(address) __ldcg(address)

#define SCAN_SCRATCH (THREADS / 32)

// Adds the value of the lane `step` below. The shuffle itself says if there is one, which spares a comparison.
DEVICE void add_lower(uint &sum, uint step) {
    asm volatile("{ .reg .pred has; .reg .b32 lower; shfl.sync.up.b32 lower|has, %0, %1, 0, -1; @has add.u32 %0, %0, lower; }"
                 : "+r"(sum) : "r"(step));
}

DEVICE void add_lower(ulong &sum, uint step) {
    ulong lower = __shfl_up_sync(WHOLE_WARP, sum, step);
    if (LANE >= step) sum += lower;
}

// The sum up to and with this lane, for the first LANES of them.
template <uint LANES, typename T> DEVICE T warp_sum_through(T sum) {
    UNROLL for (uint step = 1; step < LANES; step *= 2) add_lower(sum, step);
    return sum;
}

template <typename T> DEVICE T block_scan(T value, T *scratch, T *total) {
    T sum = warp_sum_through<32>(value);
    BARRIER();
    if (LANE == 31) scratch[WARP] = sum;
    BARRIER();
    T of_warp = scratch[LANE % SCAN_SCRATCH], through = warp_sum_through<SCAN_SCRATCH>(of_warp);
    *total = __shfl_sync(WHOLE_WARP, through, SCAN_SCRATCH - 1);
    return sum - value + __shfl_sync(WHOLE_WARP, through - of_warp, WARP);
}
#define block_scan64 block_scan<ulong>

DEVICE void store_ballot(uint *word, bool flag) {
    uint bits = __ballot_sync(WHOLE_WARP, flag);
    if (LANE == 0) *word = bits;
}

DEVICE void block_extremes(uint low, uint high, uint *least, uint *most) {
    UNROLL for (uint step = 1; step < 32; step *= 2) {
        low = min(low, __shfl_xor_sync(WHOLE_WARP, low, step));
        high = max(high, __shfl_xor_sync(WHOLE_WARP, high, step));
    }
    if (LANE == 0) atomic_min(least, low), atomic_max(most, high);
}

// The lanes whose lowest BITS bits of `digit` are this one's. CUB's MatchAny tests each bit apart, which
// takes twice the instructions.
template <int BITS> DEVICE uint lanes_like(uint digit) {
    static_assert(BITS % 2 == 0, "one instruction joins two ballots");
    uint peers = WHOLE_WARP;
    UNROLL for (uint bit = 0; bit < BITS; bit += 2) {
        uint same[2];
        UNROLL for (uint k = 0; k < 2; k++) {
            asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                         : "=r"(same[k]) : "r"(digit & 1 << (bit + k)));
        }
        asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(peers) : "r"(same[0]), "r"(same[1]));
    }
    return peers;
}

// How many of a ballot's set lanes come before this one.
DEVICE uint lanes_before(uint ballot) {
    return popcount(ballot & ((1u << LANE) - 1));
}
