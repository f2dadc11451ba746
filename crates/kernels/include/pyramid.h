// The pyramid of cells in which the rasterizer lists points. A cell of level 0 is a tile of pixels,
// and each level doubles its sides.

#pragma once
#include "discs.h"

#define TILE_HEIGHT (THREADS / 16)

DEVICE uint cells_across(const Scene *scene, uint level) {
    return ((scene->x.pixels - 1) / TILE_WIDTH >> level) + 1;
}

DEVICE uint cells_in_level(const Scene *scene, uint level) {
    return cells_across(scene, level) * (((scene->y.pixels - 1) / TILE_HEIGHT >> level) + 1);
}

// A tile whose list is longer than a chunk is crowded.
#define CHUNK (CHUNK_ROUNDS * THREADS)
