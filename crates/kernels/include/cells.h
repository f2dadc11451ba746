// The arithmetic of a grid: a point's cell, its score, and the cell's key.
// It is built for each real type, and for three axes or any number.

#pragma once
#include "real.h"

#if THREE_AXES
#define MAX_AXES 3
#define FOR_AXES(axis, grid) UNROLL for (uint axis = 0; axis < 3; axis++)
#define FOR_ITEMS(k) UNROLL for (uint k = 0; k < ITEMS; k++)
#else
#define MAX_AXES 8
#define FOR_AXES(axis, grid) _Pragma("unroll 1") for (uint axis = 0; axis < (grid)->axes; axis++)
#define FOR_ITEMS(k) _Pragma("unroll 1") for (uint k = 0; k < ITEMS; k++)
#endif

typedef struct {
    real p[MAX_AXES];
    real height;        // the column of the rules lowest and highest
} Point;

typedef struct {
    uint offset[MAX_AXES];      // cell - low
    real fraction[MAX_AXES];    // q - cell
    uint outside_axes;
} Cell;

DEVICE Point load_point(const Grid *grid, GLOBAL const real *points, uint index) {
    Point point;
    points += min(index, grid->points - 1) * grid->row_stride;
    FOR_AXES(axis, grid) point.p[axis] = points[axis * grid->column_stride];
    bool by_height = grid->rule == RULE_LOWEST || grid->rule == RULE_HIGHEST;
    point.height = by_height ? points[grid->column * grid->column_stride] : 0;
    return point;
}

// Returns KEPT, NON_FINITE or OUTSIDE.
DEVICE uint locate_by_division(const Grid *grid, const Point *point, Cell *cell) {
    bool finite = isfinite(point->height);
    cell->outside_axes = 0;
    FOR_AXES(axis, grid) {
        real p = point->p[axis];
        real q = (p - real_from_bits(grid->origin[axis])) / real_from_bits(grid->size[axis]);
        real whole = floor(q);
        bool fits = whole >= (real)-2147483648.0f && whole < (real)2147483648.0f;
        uint offset = (uint)(int)(fits ? whole : 0) - (uint)grid->low[axis];
        bool inside = fits && offset <= grid->last[axis] && p <= real_from_bits(grid->upper[axis]);
        finite = finite && isfinite(p);
        cell->offset[axis] = offset;
        cell->fraction[axis] = q - whole;
        cell->outside_axes |= (uint)!inside << axis;
    }
    return !finite ? NON_FINITE : cell->outside_axes ? OUTSIDE : KEPT;
}

// Finds the cell and whether it is `kept` without a branch, unless a quotient is extreme. Says if it did.
DEVICE bool locate_by_inverse(const Grid *grid, const Point *point, Cell *cell, bool *kept) {
    bool usual = isfinite(point->height), inside = true;
    FOR_AXES(axis, grid) {
        real p = point->p[axis], a = p - real_from_bits(grid->origin[axis]);
        real q = DIVIDED(a, real_from_bits(grid->size[axis]), real_from_bits(grid->inverse[axis])), whole = floor(q);
        usual = usual & (fabs(q) < (real)1e9f) & ((fabs(q) > (real)1e-12f) | (a == 0));
        cell->offset[axis] = (uint)truncated(whole) - (uint)grid->low[axis];
        cell->fraction[axis] = q - whole;
        inside = inside & (cell->offset[axis] <= grid->last[axis]) & (p <= real_from_bits(grid->upper[axis]));
    }
    *kept = inside;
    return usual;
}

// As `locate_by_division`. Only a point with an extreme quotient needs that, and gets its `outside_axes`.
DEVICE uint locate(const Grid *grid, const Point *point, Cell *cell) {
    bool kept, usual = locate_by_inverse(grid, point, cell, &kept);
    return !usual ? locate_by_division(grid, point, cell) : kept ? KEPT : OUTSIDE;
}

DEVICE uint locate_index(const Grid *grid, GLOBAL const real *points, uint index, Cell *cell) {
    Point point = load_point(grid, points, index);
    return locate(grid, &point, cell);
}

// An unbounded grid has no outside, so there the host reads this as a cell that is no i32.
DEVICE bool overflows(const Grid *grid, uint cause) {
    return cause == OUTSIDE && grid->last[0] == NONE;
}

// The score's bits, changed so that they order as the floats do.
DEVICE uint score_of(const Grid *grid, const Point *point, const Cell *cell) {
    float score = 0;
    if (grid->rule <= RULE_CORNER) {
        real sum = 0, middle = grid->rule == RULE_CENTER ? 0.5f : 0.0f;
        FOR_AXES(axis, grid) {
            real e = (cell->fraction[axis] - middle) * real_from_bits(grid->size[axis]);
            sum = sum + e * e;
        }
        score = (float)sum;
    } else if (grid->rule == RULE_RANDOM) {
        ulong h = grid->seed;
        FOR_AXES(axis, grid) {
            h = (h ^ bits_of_real(point->p[axis])) + 0x9e3779b97f4a7c15ul;
            h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ul;
            h = (h ^ h >> 27) * 0x94d049bb133111ebul;
            h ^= h >> 31;
        }
        score = (float)(uint)(h >> 40);
    } else if (grid->rule != RULE_FIRST) {
        score = grid->rule == RULE_LOWEST ? (float)point->height : -(float)point->height;
    }
    uint bits = as_uint(score);
    return bits > 0x80000000u ? ~bits : bits | 0x80000000u;
}

DEVICE int coordinate(const Grid *grid, const Cell *cell, uint axis) {
    return (int)(cell->offset[axis] + (uint)grid->low[axis]);
}

DEVICE uint column_of(const Grid *grid, uint axis, Flag reversed) {
    return reversed ? grid->axes - 1 - axis : axis;
}

DEVICE uint linear_key(const Grid *grid, const Cell *cell, uint cloud) {
    uint key = 0, step = 1;
    FOR_AXES(axis, grid) {
        key += cell->offset[axis] * step;
        step *= grid->last[axis] + 1;
    }
    return key + cloud * step;
}

// The same for a grid of any size.
DEVICE ulong long_linear_key(const Grid *grid, const Cell *cell, uint cloud) {
    ulong key = 0, step = 1;
    FOR_AXES(axis, grid) {
        key += cell->offset[axis] * step;
        step *= grid->last[axis] + 1ul;
    }
    return key + cloud * step;
}

DEVICE void store_key(const Grid *grid, const Cell *cell, uint cloud, GLOBAL uint *key) {
    ulong pending = 0;
    uint filled = 0, width = grid->first_word_bits, stored = 0;
    FOR_AXES(axis, grid) {
        pending |= (ulong)cell->offset[axis] << filled;
        filled += grid->bits[axis];
        if (filled > width) {
            key[(ulong)stored++ * grid->points] = (uint)(pending & ((1ul << width) - 1));
            pending >>= width;
            filled -= width;
            width = 32;
        }
    }
    pending |= (ulong)cloud << filled;
    key[(ulong)stored++ * grid->points] = (uint)(pending & ((1ul << width) - 1));
    if (stored < grid->key_words) key[(ulong)stored * grid->points] = (uint)(pending >> width);
}
