// Finding the row that a position is in, among rows that begin at `splits`.

#pragma once
#include "common.h"

// The last of `rows` rows that begins at or before `position`, found by doubling steps from `guess`.
// It reads inside `splits` and ends whatever they hold.
DEVICE uint row_near(GLOBAL const long *splits, uint rows, long position, uint guess) {
    uint low = guess, high = guess + 1;
    for (uint step = 1; low > 0 && splits[low] > position; step *= 2) {
        high = low;
        low -= min(step, low);
    }
    for (uint step = 1; high < rows && splits[high] <= position; step *= 2) {
        low = high;
        high += min(step, rows - high);
    }
    while (high - low > 1) {
        uint middle = low + (high - low) / 2;
        if (splits[middle] <= position) low = middle; else high = middle;
    }
    return low;
}

// The same, guessing that the rows share `total` positions evenly. One row needs no splits.
DEVICE uint row_of(GLOBAL const long *splits, uint rows, uint position, uint total) {
    if (rows <= 1) return 0;
    uint guess = (uint)((float)position * ((float)rows / (float)total));
    return row_near(splits, rows, position, min(guess, rows - 1));
}

// Whether split `i` of a caller's is wrong for rows that share `total` positions.
DEVICE bool is_bad_split(GLOBAL const long *splits, ulong i, uint rows, uint total) {
    long split = splits[i];
    bool ordered = i == 0 ? split == 0 : split >= splits[i - 1];
    return !ordered || split > total || (i == rows && split != total);
}
