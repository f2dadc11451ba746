// The grid and the layout of its keys. Mirrored by `GridParameters` in the gpu crate.
//
// A key holds `cell - low` of each axis from bit 0 up, `bits` wide, and then the cloud. Its first
// word has `first_word_bits` bits, at most 31 so that NONE is no key, and the others have 32.
// A `linear` key is instead the cell's position in a dense table.

#define RULE_CENTER 0
#define RULE_CORNER 1
#define RULE_FIRST 2
#define RULE_LOWEST 3
#define RULE_HIGHEST 4
#define RULE_RANDOM 5

typedef struct {
    long row_stride;
    long column_stride;
    ulong origin[8];    // these three hold the bits of reals
    ulong size[8];
    ulong upper[8];
    ulong seed;
    int low[8];
    uint last[8];       // the greatest `cell - low` that is inside
    uint bits[8];
    uint points;
    uint axes;
    uint clouds;
    uint rule;
    uint column;
    uint first_word_bits;
    uint key_words;
    uint linear;
} Grid;
