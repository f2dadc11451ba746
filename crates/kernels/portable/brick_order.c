// Putting the bricks of a sparse volume in key order, and linking neighbours. See `bricks.h`.

#include "bricks.h"

DEVICE long coordinate(GLOBAL const void *coords, Flag wide, ulong row, uint axis) {
    return wide ? ((GLOBAL const long *)coords)[3 * row + axis] : ((GLOBAL const int *)coords)[3 * row + axis];
}

// `bounds` are of the coordinates plus `reach`. A row with one of greater magnitude is a fault.
KERNEL brick_bounds(GLOBAL const void *coords, Flag wide, uint count, int reach, SCALAR(Bounds, bounds),
                    SCALAR(uint, fault)) {
    SHARED uint least[3], most[3];
    uint low[3] = {NONE, NONE, NONE}, high[3] = {0, 0, 0};
    if (THREAD < 3) least[THREAD] = NONE, most[THREAD] = 0;
    FOR_EACH(row, count) {
        UNROLL for (uint axis = 0; axis < 3; axis++) {
            long value = coordinate(coords, wide, row, axis);
            if (value < -reach || value > reach) note_fault(AT(fault), (uint)row);
            low[axis] = min(low[axis], (uint)value + (uint)reach);
            high[axis] = max(high[axis], (uint)value + (uint)reach);
        }
    }
    BARRIER();
    UNROLL for (uint axis = 0; axis < 3; axis++) block_extremes(low[axis], high[axis], least + axis, most + axis);
    BARRIER();
    if (THREAD >= 3) return;
    raise_to(AT(bounds)->low + THREAD, ~least[THREAD]);
    raise_to(AT(bounds)->high + THREAD, most[THREAD]);
}

DEVICE uint4 origin_of(const BrickBox *box, GLOBAL const void *coords, Flag wide, uint row) {
    uint at[3];
    UNROLL for (uint axis = 0; axis < 3; axis++) at[axis] = (uint)coordinate(coords, wide, row, axis) - (uint)box->low[axis];
    return make_uint4(at[0], at[1], at[2], row);
}

DEVICE ulong key_of(const BrickBox *box, uint x, uint y, uint z) {
    return ((ulong)z * box->size[1] + y) * box->size[0] + x;
}

// `keys` gets a column for each word.
KERNEL brick_keys(BrickBox bounds, GLOBAL const void *coords, Flag wide, GLOBAL uint *keys) {
    FOR_EACH(row, bounds.bricks) {
        uint4 origin = origin_of(&bounds, coords, wide, (uint)row);
        ulong key = key_of(&bounds, origin.x, origin.y, origin.z);
        for (uint word = 0; word < bounds.key_words; word++) {
            keys[word * bounds.bricks + row] = (uint)(key >> BRICK_KEY_BITS * word) & ((1u << BRICK_KEY_BITS) - 1);
        }
    }
}

DEVICE ulong key_at(const BrickBox *box, GLOBAL const uint *keys, uint brick) {
    ulong key = keys[brick];
    if (box->key_words > 1) key |= (ulong)keys[box->bricks + brick] << BRICK_KEY_BITS;
    if (box->key_words > 2) key |= (ulong)keys[2 * box->bricks + brick] << 2 * BRICK_KEY_BITS;
    return key;
}

// The link to one of the nine rows around `origin`, whose first brick would be from `first` to `last`.
DEVICE uint find_link(const BrickBox *box, GLOBAL const uint *keys, uint4 origin, uint row, uint first, uint last) {
    uint y = origin.y + row % 3 - 1, z = origin.z + row / 3 - 1, present = 0;
    if (y >= box->size[1] || z >= box->size[2]) return 0;
    ulong middle = key_of(box, origin.x, y, z), least = middle - (origin.x > 0);
    while (first < last) {
        uint probe = (first + last) / 2;
        if (key_at(box, keys, probe) < least) first = probe + 1;
        else last = probe;
    }
    UNROLL for (uint x = 0; x < 3; x++) {
        uint next = first + popcount(present);
        if (origin.x + x - 1 < box->size[0] && next < box->bricks && key_at(box, keys, next) == middle + x - 1) {
            present |= 1u << x;
        }
    }
    return first << 3 | present;
}

// Eight threads take a brick. Each finds a link, and brings one plane's bits from the caller's order, which the
// sort left in `rows`. The bits are those of the bricks stacked along z as one volume.
KERNEL brick_link(BrickBox bounds, Volume stacked, GLOBAL const void *coords, Flag wide, GLOBAL const uint *keys,
                  GLOBAL const uint *rows, GLOBAL const uint *inside, GLOBAL const uint *unobserved,
                  GLOBAL const uint4 *summaries, GLOBAL uint *links, GLOBAL uint2 *sides, GLOBAL uint4 *origins,
                  SCALAR(uint, repeat)) {
    uint brick = (BLOCK * THREADS + THREAD) / 8, plane = THREAD % 8;
    if (brick >= bounds.bricks) return;
    Signs signs = {inside, unobserved, summaries};
    uint4 origin = origin_of(&bounds, coords, wide, rows[brick]);
    UNROLL for (uint part = 0; part < 2; part++) {
        uint from = BRICK_WORDS * origin.w + 2 * plane + part, seen = ~unobserved_word(&stacked, &signs, from);
        sides[BRICK_WORDS * brick + 2 * plane + part] = make_uint2(seen & inside[from], seen & ~inside[from]);
    }
    uint row = plane + (plane >= 4);
    links[9 * brick + row] = find_link(&bounds, keys, origin, row, row < 4 ? 0 : brick, row < 4 ? brick : bounds.bricks);
    if (plane > 0) return;
    links[9 * brick + 4] = find_link(&bounds, keys, origin, 4, brick - (brick > 0), brick);
    origins[brick] = origin;
    if (brick > 0 && key_at(&bounds, keys, brick - 1) == key_at(&bounds, keys, brick)) note_fault(AT(repeat), origin.w);
}
