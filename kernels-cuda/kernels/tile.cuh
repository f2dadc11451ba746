// Writing out a tile that a block has ordered in shared memory.

#pragma once
#include "common.h"

// Copies its first `words`, rounded up to whole vectors.
template <int WIDTH> DEVICE void store_tile(const void *staged, uint words, void *tile) {
    BARRIER();
    for (uint i = THREAD; 4 * i < words; i += WIDTH) ((uint4 *)tile)[i] = ((const uint4 *)staged)[i];
}
