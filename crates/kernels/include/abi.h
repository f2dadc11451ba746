// What the host and the kernels both know. `cargo xtask kernels` writes the Rust side from this and
// from each operation's own `abi_*.h`.
//
// A struct must have no padding, and a field that holds a real holds its bits in a ulong.

#pragma once

#define ENUM(name) typedef uint name; enum
// 0 or 1. As an argument it is a `bool` on the host.
typedef uint Flag;

// "No index", which is -1 in results.
#define NONE 0xffffffffu
// The name of a cell of one point, in place of its first record. Scattered accesses are what reordering
// cells costs, and such a cell needs none.
#define LONE 0xfffffffeu
// Elements for each thread of the kernels that use `ITEM`.
#define ITEMS 4
// Bits that each thread gives a bitmap.
#define BITMAP_ITEMS 16
// The records of a crowded cell whose winner one thread finds.
#define WINNER_CHUNK 256
// The points of a leaf of the tree that neighbours are searched in.
#define LEAF 32
// The points that each thread gives a group of leaves.
#define GROUP_ITEMS 4
// The candidates that each thread has for a round of farthest points.
#define SHORTLIST 4

// Which point of a cell wins.
ENUM(Rule) { RULE_CENTER, RULE_CORNER, RULE_FIRST, RULE_LOWEST, RULE_HIGHEST, RULE_RANDOM };

// The points that a call leaves out.
typedef struct {
    uint non_finite;
    uint outside;       // out of range, or clipped
} LeftOut;

// An offending element, for an error's message.
typedef struct {
    ulong value;
    ulong before;       // the element before it
} Fetched;

// The cells that have points, as offsets from the grid's `low`; or coordinates, as bits that order them.
typedef struct {
    uint low[8];        // the complement of the least
    uint high[8];
} Bounds;

// A point whose cell is no i32.
typedef struct {
    ulong value;        // its coordinate on `axis`
    uint axis;
    uint largest;       // the top 32 bits of the largest magnitude on that axis
} Overflow;

// An array of up to four axes, with strides in elements.
typedef struct {
    ulong shape[4];
    long strides[4];
} Layout;

// The cells along each axis.
typedef struct {
    uint cells[8];
} Extent;

// Points on a grid, and the layout of their keys.
//
// A key holds `cell - low` of each axis from bit 0 up, `bits` wide, and then the cloud. Its first
// word has `first_word_bits` bits, at most 31 so that NONE is no key, and the others have 32.
typedef struct {
    long row_stride;
    long column_stride;
    ulong origin[8];
    ulong size[8];
    ulong inverse[8];   // 1 / size, or NaN if the size is extreme
    ulong upper[8];     // the greatest coordinate that is inside
    ulong seed;
    int low[8];
    uint last[8];       // the greatest `cell - low` that is inside
    uint bits[8];
    uint points;
    uint axes;
    uint clouds;
    Rule rule;
    uint column;        // what the rules lowest and highest compare
    uint first_word_bits;
    uint key_words;
    Flag linear;        // a key is instead the cell's position in a dense table
} Grid;

// One pass of a radix sort.
typedef struct {
    uint capacity;      // records in the input of the first pass, and words from column to column
    Flag first;
    uint limit;         // the first pass drops the records whose key is this or more
    uint key_words;
    uint word;          // the column that holds the digit
    uint shift;
    uint digits;        // a power of two
    uint divisor;       // a first payload with no array is the record's position over this
} Pass;

// The points that padded voxels are copied from. Strides and lengths are in 32-bit words.
typedef struct {
    long row_stride;
    long column_stride;
    uint row_words;
    uint element_shift;     // an element has 1 << this many words
    Flag by_vectors;        // rows are whole aligned 16-byte vectors, there and in the voxels
    uint cap;               // the slots of a voxel
} Padding;

// The type of an array's elements.
typedef struct {
    uint size;
    uint fraction_bits;     // 0 for integers
    Flag is_signed;
} Number;

// The points that a tree is built of.
typedef struct {
    long row_stride;
    long column_stride;
    uint count;
    uint dimensions;
    uint clouds;
    uint unused;
} Coordinates;

// A tree, and what is asked of it.
typedef struct {
    ulong radius2;      // infinite if there is no radius
    uint points;
    uint leaves;        // a power of two
    uint queries;
    uint query_leaves;  // of the queries' own tree
    uint clouds;
    uint k;
    Flag own_points;    // the queries are the tree's points
    Flag exclude_self;
} Search;

// A cloud whose farthest points are being sampled.
typedef struct {
    ulong top;          // no point's level was higher when the fresh samples were taken
    uint begin;
    uint end;
    uint count;         // the samples that are wanted
    uint start;         // the index of the first, or NONE
    uint first_part;    // the blocks that update it
    uint parts;
    uint first_list;    // its shortlists
    uint classes;       // those of each part; a power of two
    uint taken;
    uint fresh;         // the last of those, which the levels do not reflect yet
    Flag done;
    uint unused;
} Sampling;
