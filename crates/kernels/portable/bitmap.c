// Making a bitmap of the words that are present, and listing what a bitmap flags.

#include "bitmap.h"

// Flags the elements other than NONE among every `stride`th word.
KERNEL flag_present(GLOBAL const uint *words, uint stride, uint count, GLOBAL uint2 *bitmap,
                    GLOBAL uint *tile_counts) {
    SHARED uint scratch[BITMAP_SCRATCH];
    uint flags = 0;
    UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) {
        uint i = BITMAP_ITEM(k);
        flags |= (uint)((i < count ? words[(ulong)i * stride] : NONE) != NONE) << k;
    }
    store_bitmap(flags, bitmap, tile_counts, scratch);
}

// Lists the flagged positions, or the elements there among every `stride`th of `words`.
KERNEL list_flagged(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                    OPTIONAL GLOBAL const uint *words, uint stride, GLOBAL uint *list) {
    uint first = (uint)tile_starts[BLOCK], count = (uint)tile_starts[BLOCK + 1] - first;
    SHARED ushort flagged[BITMAP_TILE];
    list_tile(bitmap, BLOCK, flagged);
    BARRIER();
    for (uint n = THREAD; n < count; n += THREADS) {
        uint position = BLOCK * BITMAP_TILE + flagged[n];
        list[first + n] = words ? words[(ulong)position * stride] : position;
    }
}
