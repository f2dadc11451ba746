// OpenCL C 1.2's side of the vocabulary that portable/ is written in.
// It assumes no lockstep between work-items and no progress between work-groups.
//
// The host defines GROUP (64, 128 or 256), SORT_ITEMS, HAS_F64, HAS_ATOMIC64, IS_GPU and PLAIN_PEEK.

#pragma OPENCL FP_CONTRACT OFF
#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if HAS_ATOMIC64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define DEVICE static inline __attribute__((always_inline))
#define SHARED __local
// Unrolling keeps a GPU's small arrays in registers. Elsewhere it only slows the compiler.
#if IS_GPU
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif
#define LID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

// Reads a value that others are lowering with atomics; a stale one is fine, a torn one is not.
#if PLAIN_PEEK
#define peek32(address) (*(volatile __global uint *)(address))
#define peek64(address) (*(volatile __global ulong *)(address))
#else
#define peek32(address) atomic_add(address, 0u)
#define peek64(address) atom_add(address, 0ul)
#endif

// Sixteen work-items each scan a sixteenth of the values. The padding keeps them in different banks.
#define SCAN_RUN (GROUP / 16)
#define SCAN_SCRATCH (GROUP + 16)
#define DEFINE_GROUP_SCAN(name, type)                                     \
    DEVICE type name(type value, __local type *scratch, type *total) {    \
        uint run = LID / SCAN_RUN;                                        \
        BARRIER();                                                        \
        scratch[LID + run] = value;                                       \
        BARRIER();                                                        \
        if (LID < 16) {                                                   \
            __local type *own = scratch + LID * (SCAN_RUN + 1);           \
            type sum = 0;                                                 \
            for (uint i = 0; i < SCAN_RUN; i++) {                         \
                type next = own[i];                                       \
                own[i] = sum;                                             \
                sum += next;                                              \
            }                                                             \
            own[SCAN_RUN] = sum;                                          \
        }                                                                 \
        BARRIER();                                                        \
        type before = scratch[LID + run], all = 0;                        \
        for (uint i = 0; i < 16; i++) {                                   \
            type sum = scratch[i * (SCAN_RUN + 1) + SCAN_RUN];            \
            before += i < run ? sum : 0;                                  \
            all += sum;                                                   \
        }                                                                 \
        *total = all;                                                     \
        return before;                                                    \
    }
DEFINE_GROUP_SCAN(group_scan, uint)
DEFINE_GROUP_SCAN(group_scan64, ulong)

// Sets bit LID % 32 of a zeroed word that 32 neighbouring work-items share.
DEVICE void vote(__local uint *word, bool flag) {
    if (flag) atomic_or(word, 1u << LID % 32);
}

// `peers` has a zeroed word for each digit, which the 32 work-items of a team share.
#define PEER_WORDS (GROUP / 32 * GROUP)
DEVICE uint rank_in_team(uint digit, bool live, __local uint *counts, __local uint *peers) {
    uint own = 1u << LID % 32;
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
