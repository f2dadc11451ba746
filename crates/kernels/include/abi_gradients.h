// The part of the ABI that the backward passes use.

#pragma once
#include "abi.h"

// How a list's gradient reaches its members: all of it, evenly, the first alone, or each column's holder.
ENUM(Sharing) { SHARING_WHOLE, SHARING_EVENLY, SHARING_FIRST, SHARING_HELD };

// Lists of terms, of which one launch adds either the first runs or the later ones.
typedef struct {
    uint lists;
    uint entries;       // of all lists, or more
    uint width;         // of every list, if there are no splits
    uint columns;
    Flag later_runs;
} Sums;

// How a matrix lies in memory.
typedef struct {
    long row;
    long column;
    Flag has_vectors;   // rows are whole aligned 16-byte vectors
    uint unused;
} Strides;

// A volume, and the vertices whose gradients go back to it.
typedef struct {
    long strides[3];    // along x, y and z
    ulong directions[9]; // of each of those axes in the world
    uint extent[3];
    float level;
    Number number;
    uint vertices;
} Crossings;
