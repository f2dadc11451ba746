// What a lane of a packet sorts: keys of one word, which take a third of the instructions that a distance
// with an index does. A key has the high bits of a distance as an f32, and then the number of a candidate.

#pragma once
#include "tree.h"

// The neighbours that a lane keeps: 8, 16, 24, 32, 48, 64, 96 or 128.
#define SIZE (DEEP + 2 * DEEPER + 4 * DEEPEST)
#define SLOTS (SIZE ? (SIZE % 2 ? 16 : 12) << SIZE / 2 : 8)
// The low bits of a key. All are set in the key of no candidate.
#define NUMBER_BITS (SLOTS > 32 ? 2047u : 1023u)

DEVICE uint key_of(real distance2, uint number) {
    return (as_uint((float)distance2) & ~NUMBER_BITS) | number;
}

DEVICE bool has_candidate(uint key) {
    return (key & NUMBER_BITS) != NUMBER_BITS;
}

DEVICE bool keys_tie(uint a, uint b) {
    return (a ^ b) <= NUMBER_BITS;
}

// No less than any distance that has the high bits of `key`.
DEVICE real reach_of(uint key) {
    return as_float(min((key | NUMBER_BITS) + 1, as_uint(INFINITE)));
}
