// The part of the ABI that fusion uses. Here a brick is one of the volume's blocks of 8 x 8 x 8
// samples, because a block is a block of threads.

#pragma once
#include "abi.h"

// The rows of 8 samples in a brick. Each takes a thread.
#define BRICK_ROWS 64
// The width of the rectangle of pixels that one block takes.
#define BAND_TILE_WIDTH 16

// A depth frame, and the volume that it is fused into.
typedef struct {
    float origin[3];
    float spacing;
    float truncation;
    float max_weight;
    float pose[12];
    float focal[2];
    float principal[2];
    float depth_scale;
    float near;
    float far;
    uint size[2];       // the width and the height
    Flag is_u16;
} Shot;

// The twin of `Bands` in the core, which explains the fields.
typedef struct {
    float eye[3];
    float forward[3];
    float right[3];
    float down[3];
    float widening[2];
    float margin[2];
    float volume[2];
    float furthest;
    uint pieces;
} Rays;

// What the kernels of one frame report. A pair of words is one count, the low word first.
typedef struct {
    uint listed;        // the bricks in the frame's table
    uint stored;        // those of them that the volume has
    uint added;
    uint missing;
    uint clipped;
    uint deepest;       // the bits of the furthest reading
    uint too_far;       // a fault
    uint out_of_range;  // a fault
    uint least_bricks[2];
    uint updated[2];
} FrameReport;
