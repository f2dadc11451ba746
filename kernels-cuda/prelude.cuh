// CUDA's side of the vocabulary that the portable kernels are written in: OpenCL C's names, and
// collectives built on warps.
//
// The build defines GROUP, SORT_ITEMS, REAL_BITS and THREE_AXES.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static_assert(sizeof(long) == 8, "OpenCL's long has 64 bits");

#define HAS_F64 1
#define HAS_ATOMIC64 1

#ifndef RESIDENT_GROUPS
#define RESIDENT_GROUPS 1
#endif
#define KERNEL extern "C" __global__ void __launch_bounds__(GROUP, RESIDENT_GROUPS)
#define DEVICE static __device__ __forceinline__
#define SHARED __shared__
#define __global
#define __local
#define UNROLL _Pragma("unroll")
#define LID threadIdx.x
#define GROUP_ID blockIdx.x
#define GROUPS gridDim.x
#define BARRIER() __syncthreads()
#define GLOBAL_BARRIER() __syncthreads()

#define as_uint __float_as_uint
#define as_float __uint_as_float
#define as_ulong(value) ((ulong)__double_as_longlong(value))
#define as_double(bits) __longlong_as_double((long long)(bits))
#define popcount(bits) ((uint)__popc(bits))
#define clz __clz
#define mul_hi __umulhi

#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_or atomicOr
#define atomic_cmpxchg atomicCAS
#define atomic_inc(address) atomicAdd(address, 1u)
#define atomic_dec(address) atomicSub(address, 1u)
#define atom_min(address, value) atomicMin((unsigned long long *)(address), value)
#define peek32(address) __ldcg(address)
#define peek64(address) __ldcg(address)

#define WHOLE_WARP 0xffffffffu
#define SCAN_SCRATCH (GROUP / 32)

template <typename T> DEVICE T group_scan(T value, T *scratch, T *total) {
    uint lane = LID % 32, warp = LID / 32;
    T sum = value;
    UNROLL for (uint step = 1; step < 32; step *= 2) {
        T lower = __shfl_up_sync(WHOLE_WARP, sum, step);
        if (lane >= step) sum += lower;
    }
    BARRIER();
    if (lane == 31) scratch[warp] = sum;
    BARRIER();
    T before = sum - value, all = 0;
    UNROLL for (uint i = 0; i < GROUP / 32; i++) {
        if (i == warp) before += all;
        all += scratch[i];
    }
    *total = all;
    return before;
}
#define group_scan64 group_scan<ulong>

DEVICE void vote(uint *word, bool flag) {
    uint bits = __ballot_sync(WHOLE_WARP, flag);
    if (LID % 32 == 0) *word = bits;
}

// A ballot for each bit of the digit finds the lanes that share it, with no shared memory.
#define PEER_WORDS 0
DEVICE uint rank_in_team(uint digit, bool live, uint *counts, uint *) {
    uint same = __ballot_sync(WHOLE_WARP, live);
    if (!same) return 0;
    UNROLL for (uint bit = 1; bit < GROUP; bit *= 2) {
        uint agree;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
            "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
            : "=r"(agree) : "r"(digit), "r"(bit));
        same &= agree;
    }
    uint earlier = popcount(same & ((1u << LID % 32) - 1)), before = counts[digit];
    __syncwarp();
    if (live && earlier == 0) counts[digit] = before + popcount(same);
    __syncwarp();
    return before + earlier;
}
