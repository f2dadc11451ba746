// Between two splits. A coarse bucket's pieces, laid end to end, are cut into chunks of a tile's size. A chunk
// is its bucket (x), its offset within that (y), its records (z) and its first tile (w).

#pragma once
#include "marks.cuh"

// The number of a coarse bucket's first chunk, which leaves room for all chunks before it.
DEVICE uint first_chunk(uint coarse, uint start, uint tile_bits) {
    return (start >> tile_bits) + coarse;
}

// Marks a chunk's records, DEPTH for each thread. `marks` is clear, and a barrier has followed.
template <uint WIDTH, uint DEPTH>
DEVICE void mark_chunk(uint4 chunk, const ushort *turned, const uint *offsets, uint pitch, uint *marks) {
    for (uint tile = chunk.w + THREAD, ended = false; !ended; tile += WIDTH) {
        int number = chunk.z, length = 0;
        if (tile < pitch) {
            uint at = chunk.x * pitch + tile, begin = turned[at];
            number = offsets[at] - chunk.y, length = turned[at + pitch] - begin;
            Marker(marks, chunk.z, 32 * DEPTH, number).piece(tile * WIDTH * DEPTH + begin, length);
        }
        ended = __syncthreads_or(number + length >= (int)chunk.z);
    }
}
