// Turning sorted keys into lists.

#include "common.h"

// Where each value of `key >> shift` from 0 to `last` begins among the sorted records.
KERNEL key_splits(GLOBAL const uint *keys, SCALAR(const uint, records), uint shift, uint last,
                  GLOBAL long *splits) {
    FOR_EACH(key, (ulong)last + 1) {
        uint low = 0, high = *AT(records);
        while (low < high) {
            uint middle = low + (high - low) / 2;
            if (keys[middle] >> shift < key) low = middle + 1; else high = middle;
        }
        splits[key] = low;
    }
}

// Finds how often the commonest bucket turns up, at most, among 16 keys for each thread.
KERNEL probe_buckets(GLOBAL const uint *keys, uint count, uint limit, uint shift,
                     SCALAR(uint, commonest)) {
    SHARED uint counts[16 * THREADS];
    uint key[16], most = 0;
    UNROLL for (uint k = 0; k < 16; k++) {
        counts[k * THREADS + THREAD] = 0;
        key[k] = keys[mul_hi((k * THREADS + THREAD) * 0x9e3779b1u, count)];
    }
    BARRIER();
    UNROLL for (uint k = 0; k < 16; k++) {
        if (key[k] < limit) most = max(most, atomic_inc(counts + (key[k] >> shift) % (16 * THREADS)) + 1);
    }
    atomic_max(AT(commonest), most);
}
