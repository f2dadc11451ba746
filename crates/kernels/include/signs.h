// The two bits that stand for each sample of a volume.
//
// Bit `s` of `inside` and `unobserved` belongs to sample `s`; rows are not padded. A cell has the
// number of its lowest sample. A summary describes 32 words: which have a sample inside (x), one
// outside (y) and one unobserved (z). Only the last kind need have a word in `unobserved`.

#pragma once
#include "volume.h"

#define SURFACE_TILE (THREADS * TILE_WORDS_EACH)
#define CHUNK_WEIGHT (THREADS * CHUNK_WEIGHT_EACH)

typedef struct {
    GLOBAL const uint *inside;
    GLOBAL const uint *unobserved;
    GLOBAL const uint4 *summaries;
} Signs;

// Reads past an end stay inside the arrays; the cells that they would describe do not exist.
DEVICE uint unobserved_word(const Volume *volume, const Signs *signs, uint word) {
    word = min(word, volume->words - 1);
    return signs->summaries[word / 32].z >> word % 32 & 1 ? signs->unobserved[word] : 0;
}

DEVICE bool is_observed(const Volume *volume, const Signs *signs, ulong s) {
    return !(unobserved_word(volume, signs, (uint)(s / 32)) >> s % 32 & 1);
}

DEVICE bool is_inside(const Signs *signs, ulong s) {
    return signs->inside[s / 32] >> s % 32 & 1;
}

// At least 33 bits, from `offset` samples after the first of `word`.
DEVICE ulong inside_from(const Volume *volume, GLOBAL const uint *inside, uint word, long offset) {
    uint first = word + (uint)(offset >> 5), last = volume->words - 1;
    return ((ulong)inside[min(first + 1, last)] << 32 | inside[min(first, last)]) >> (uint)(offset & 31);
}

DEVICE ulong unobserved_from(const Volume *volume, const Signs *signs, uint word, long offset) {
    uint first = word + (uint)(offset >> 5);
    return ((ulong)unobserved_word(volume, signs, first + 1) << 32 | unobserved_word(volume, signs, first)) >>
           (uint)(offset & 31);
}

// From a cell's lowest sample to that of row `y + 2z` of its four.
DEVICE ulong step_to_row(const Volume *volume, uint row) {
    return (row & 1 ? volume->nx : 0) + (row & 2 ? volume->plane : 0);
}

// The inside bits of the four rows that the cells of one word touch.
typedef struct {
    ulong row[4];
} Corners;

DEVICE Corners corners_of(const Volume *volume, GLOBAL const uint *inside, uint word) {
    Corners corners;
    UNROLL for (uint row = 0; row < 4; row++) {
        corners.row[row] = inside_from(volume, inside, word, step_to_row(volume, row));
    }
    return corners;
}

DEVICE uint case_of(Corners corners, uint bit) {
    uint number = 0;
    UNROLL for (uint row = 0; row < 4; row++) number |= ((uint)(corners.row[row] >> bit) & 3) << 2 * row;
    return number;
}
