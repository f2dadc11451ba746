// Turning a split's starts round, so that a bucket reads those of all tiles side by side.

#include "common.h"

// A block turns one square of `tiles` rows of `columns`. The result's rows are `pitch` long, a whole
// number of squares, and end in zeros.
KERNEL turn_starts(const ushort *starts, uint tiles, uint columns, uint pitch, ushort *turned) {
    SHARED ushort square[TURN_SIDE][TURN_SIDE + 2];
    uint across = (columns + TURN_SIDE - 1) / TURN_SIDE, own = THREAD % TURN_SIDE;
    uint column = BLOCK % across * TURN_SIDE, tile = BLOCK / across * TURN_SIDE;
    UNROLL for (uint k = 0, row = THREAD / TURN_SIDE; k < TURN_SIDE * TURN_SIDE / THREADS; k++, row += THREADS / TURN_SIDE) {
        square[own][row] = tile + row < tiles && column + own < columns ? starts[(tile + row) * columns + column + own] : 0;
    }
    BARRIER();
    static_assert(TURN_SIDE == 64, "a lane writes two");
    for (uint row = WARP; row < min(columns - column, TURN_SIDE); row += THREADS / 32) {
        ((uint *)(turned + (column + row) * pitch + tile))[LANE] = ((uint *)square[row])[LANE];
    }
}
