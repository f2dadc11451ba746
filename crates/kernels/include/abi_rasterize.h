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
// The slots that each thread takes in the backward pass of a composite.
#define SLOTS_EACH 4

// How a pixel's points are mixed.
ENUM(Blend) { BLEND_ALPHA, BLEND_NORMALIZED, BLEND_NEAREST, BLEND_OVER };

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

// Layers of points, and how their features are blended.
typedef struct {
    long row_stride;
    long column_stride;
    ulong pixels;
    uint k;
    uint points;
    uint channels;
    float radius;       // of all points, if there is no array of radii
    Blend blend;
    Flag has_discs;     // otherwise every weight begins as 1
    Flag is_trusted;    // an unused slot ends its pixel
    uint unused;
} Blending;

// One camera.
typedef struct {
    ulong pose[12];
    ulong scale[2];
    ulong shift[2];
    ulong per_pixel;    // -2 over the image's shorter side
    Flag perspective;
    uint unused;
} Camera;

// World points, and the rows that their cameras make of them.
typedef struct {
    long row_stride;
    long column_stride;
    uint points;
    uint rows;
    uint cameras;
    Flag shares_points; // each camera sees all of them
} Projection;
