// The part of the ABI that the rasterizer uses.

#pragma once
#include "abi.h"

// Pixels across a tile of the rasterizer.
#define TILE_WIDTH 16
// The listed points for each thread in a chunk of a crowded tile's list.
#define CHUNK_ROUNDS 16
// The side of the squares in which a splat keeps its pixels.
#define SPLAT_SQUARE 4
// The fragments that a pixel keeps in registers, or half of them in the variant DEEP.
#define SWEEP_FRAGMENTS 8

// How a pixel's points are mixed.
ENUM(Blend) { BLEND_ALPHA, BLEND_NORMALIZED, BLEND_NEAREST };

// One side of an image.
typedef struct {
    float span;         // its length in the points' units
    float half_span;
    float inverse;      // 1 / pixels
    float per_unit;     // pixels / span
    uint pixels;
} Axis;

// The discs and the image of bin and rasterize.
typedef struct {
    long row_stride;
    long column_stride;
    Axis x;
    Axis y;
    float radius;       // of all points, if there is no array of radii
    float nearest;
    float furthest;
    uint points;
    uint clouds;
    uint unused;
} Scene;

// A list of the rasterizer's pyramid. It fills a sector, so that atomics on neighbours do not queue.
typedef struct {
    uint length;
    uint start;         // in fours of entries
    uint thinned;       // the length after thinning
    uint unused[5];
} Listing;

// World points, and how they are projected.
typedef struct {
    long row_stride;
    long column_stride;
    ulong pose[12];
    ulong scale[2];
    ulong shift[2];
    Flag perspective;
    uint points;
} Camera;
