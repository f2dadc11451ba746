// The part of the ABI that marching cubes uses.

#pragma once
#include "abi.h"

// The words of a volume's bits that each thread gives a tile.
#define TILE_WORDS_EACH 16
// A chunk of a surface has about this many vertices and cells for each thread, at the most.
#define CHUNK_WEIGHT_EACH 8

// The type of a volume's samples.
ENUM(Format) { FORMAT_F32, FORMAT_U8, FORMAT_I8, FORMAT_U16, FORMAT_I16, FORMAT_F16, FORMAT_BF16 };

// How a volume lies in memory: anyhow, in whole aligned vectors, or so with a weight after each sample.
ENUM(Packing) { PACKING_STRIDED, PACKING_DENSE, PACKING_PAIRED };

// A volume, its level, and the frame of its mesh.
typedef struct {
    ulong samples;
    ulong plane;        // nx * ny
    long strides[3];    // along x, y and z
    long weight_strides[3];
    long first_weight;
    long attribute_strides[5];  // along x, y and z, then the channels, then the blocks
    ulong affine[12];
    float normal_matrix[9];
    float axis_directions[9];
    int index_offset[3];
    uint channels;
    uint nx;
    uint ny;
    uint nz;
    uint words;         // of 32 samples
    Format format;
    uint sign;          // flips a sample's sign bit
    Flag mirrored;
    Packing packing;
    float level;
    float min_weight;
} Volume;

// A count that may pass 32 bits, on devices whose atomics cannot.
typedef struct {
    uint low;
    uint high;
} WideCount;

// The bits in each word of a brick's key. With 32, a word could be NONE, which the sort drops.
#define BRICK_KEY_BITS 31

// The box around the bricks of a sparse volume. A brick's key is its number in that box, with z slowest.
typedef struct {
    int low[3];
    uint size[3];
    uint bricks;
    uint key_words;
} BrickBox;
