// Turning sorted keys into lists.

#include "common.h"

// Where each value of `key >> shift` from 0 to `last` begins among the sorted records.
KERNEL key_splits(GLOBAL const uint *keys, SCALAR(const uint, records), uint shift, uint last,
                  GLOBAL long *splits) {
    FOR_EACH(key, (ulong)last + 1) {
        uint low = 0, high = *AT(records);
        // Each step waits for memory, so it asks about three places at once.
        while (low < high) {
            uint quarter = (high - low) / 4, a = low + quarter, b = low + (high - low) / 2, c = high - 1 - quarter;
            bool past_a = keys[a] >> shift < key, past_b = keys[b] >> shift < key, past_c = keys[c] >> shift < key;
            low = past_c ? c + 1 : past_b ? b + 1 : past_a ? a + 1 : low;
            high = !past_a ? a : !past_b ? b : !past_c ? c : high;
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
