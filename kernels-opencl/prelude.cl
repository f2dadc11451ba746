// OpenCL C 1.2's side of the vocabulary that the kernels are written in.
// It assumes no lockstep between threads and no progress between blocks.
//
// The host defines THREADS (64, 128 or 256), SORT_ITEMS, HAS_F64, HAS_ATOMIC64, IS_GPU and PLAIN_LOADS.

#pragma OPENCL FP_CONTRACT OFF
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if HAS_ATOMIC64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define KERNEL_FOR(resident) KERNEL
#define DEVICE static inline __attribute__((always_inline))
#define SHARED __local
#define CONSTANT __constant
#define GLOBAL __global
#define IN_SHARED __local
// A buffer cannot be passed at an offset, so a scalar is its block and its index there.
#define SCALAR(type, name) __global type *name##_block, uint name##_index
#define AT(name) (name##_block + name##_index)
// Unrolling keeps a GPU's small arrays in registers. Elsewhere it only slows the compiler.
#if IS_GPU
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif
#define THREAD ((uint)get_local_id(0))
#define BLOCK ((uint)get_group_id(0))
#define BLOCKS ((uint)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// To an int; any value out of range gives some int.
#define truncated convert_int_sat
#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

// Reads a value that others are lowering with atomics; a stale one is fine, a torn one is not.
#if PLAIN_LOADS
#define load_relaxed(address) (*(volatile GLOBAL uint *)(address))
#define load_relaxed64(address) (*(volatile GLOBAL ulong *)(address))
#else
#define load_relaxed(address) atomic_add(address, 0u)
#define load_relaxed64(address) atom_add(address, 0ul)
#endif

// Sixteen threads each scan a sixteenth of the values. The padding keeps them in different banks.
#define SCAN_RUN (THREADS / 16)
#define SCAN_SCRATCH (THREADS + 16)
#define DEFINE_GROUP_SCAN(name, type)                                     \
    DEVICE type name(type value, IN_SHARED type *scratch, type *total) {  \
        uint run = THREAD / SCAN_RUN;                                     \
        BARRIER();                                                        \
        scratch[THREAD + run] = value;                                    \
        BARRIER();                                                        \
        if (THREAD < 16) {                                                \
            IN_SHARED type *own = scratch + THREAD * (SCAN_RUN + 1);      \
            type sum = 0;                                                 \
            for (uint i = 0; i < SCAN_RUN; i++) {                         \
                type next = own[i];                                       \
                own[i] = sum;                                             \
                sum += next;                                              \
            }                                                             \
            own[SCAN_RUN] = sum;                                          \
        }                                                                 \
        BARRIER();                                                        \
        type before = scratch[THREAD + run], all = 0;                     \
        for (uint i = 0; i < 16; i++) {                                   \
            type sum = scratch[i * (SCAN_RUN + 1) + SCAN_RUN];            \
            before += i < run ? sum : 0;                                  \
            all += sum;                                                   \
        }                                                                 \
        *total = all;                                                     \
        return before;                                                    \
    }
DEFINE_GROUP_SCAN(block_scan, uint)
DEFINE_GROUP_SCAN(block_scan64, ulong)

// Sets bit THREAD % 32 of a zeroed word that 32 neighbouring threads share.
DEVICE void store_ballot(IN_SHARED uint *word, bool flag) {
    if (flag) atomic_or(word, 1u << THREAD % 32);
}

DEVICE void block_extremes(uint low, uint high, IN_SHARED uint *least, IN_SHARED uint *most) {
    atomic_min(least, low);
    atomic_max(most, high);
}

// `peers` has a zeroed word for each digit, which the 32 threads of a warp share.
#define PEER_WORDS (THREADS / 32 * THREADS)
DEVICE uint rank_in_warp(uint digit, bool live, IN_SHARED uint *counts, IN_SHARED uint *peers) {
    uint own = 1u << THREAD % 32;
    if (live) atomic_or(peers + digit, own);
    BARRIER();
    uint same = live ? peers[digit] : 0, before = live ? counts[digit] : 0;
    BARRIER();
    if (live && (same & (own - 1)) == 0) {
        counts[digit] = before + popcount(same);
        peers[digit] = 0;
    }
    BARRIER();
    return before + popcount(same & (own - 1));
}
