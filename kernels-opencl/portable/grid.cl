// The kernels of voxelize and sample that read points. They are built for each real type, and for
// three axes or any number.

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

DEVICE Point load_point(const Grid *grid, __global const real *points, uint index) {
    Point point;
    points += min(index, grid->points - 1) * grid->row_stride;
    FOR_AXES(axis, grid) point.p[axis] = points[axis * grid->column_stride];
    bool by_height = grid->rule == RULE_LOWEST || grid->rule == RULE_HIGHEST;
    point.height = by_height ? points[grid->column * grid->column_stride] : 0;
    return point;
}

// Returns KEPT, NON_FINITE or OUTSIDE.
DEVICE uint locate(const Grid *grid, const Point *point, Cell *cell) {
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

DEVICE uint locate_index(const Grid *grid, __global const real *points, uint index, Cell *cell) {
    Point point = load_point(grid, points, index);
    return locate(grid, &point, cell);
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

DEVICE uint linear_key(const Grid *grid, const Cell *cell, uint cloud) {
    uint key = 0, step = 1;
    FOR_AXES(axis, grid) {
        key += cell->offset[axis] * step;
        step *= grid->last[axis] + 1;
    }
    return key + cloud * step;
}

DEVICE void store_key(const Grid *grid, const Cell *cell, uint cloud, __global uint *key) {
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

// The least and greatest cell of an unbounded grid, whose `low` is the least i32.
KERNEL grid_bounds(Grid grid, __global const real *points, __global Report *report) {
    SHARED uint group_low[8], group_high[8];
    uint low[MAX_AXES], high[MAX_AXES];
    FOR_AXES(axis, &grid) low[axis] = high[axis] = 0;
    if (LID < 8) group_low[LID] = group_high[LID] = 0;
    BARRIER();
    FOR_EACH(i, grid.points) {
        Cell cell;
        uint cause = locate_index(&grid, points, (uint)i, &cell);
        if (cause == OUTSIDE) report_first(&report->bad, (uint)i);
        if (cause != KEPT) continue;
        FOR_AXES(axis, &grid) {
            low[axis] = max(low[axis], ~cell.offset[axis]);
            high[axis] = max(high[axis], cell.offset[axis]);
        }
    }
    FOR_AXES(axis, &grid) {
        atomic_max(group_low + axis, low[axis]);
        atomic_max(group_high + axis, high[axis]);
    }
    BARRIER();
    if (LID < grid.axes) {
        atomic_max(report->low + LID, group_low[LID]);
        atomic_max(report->high + LID, group_high[LID]);
    }
}

// For the error message: the first axis on which the cell of `index` is no i32, its value there,
// and the top 32 bits of the largest magnitude on that axis.
KERNEL grid_overflow(Grid grid, __global const real *points, uint index, __global Report *report) {
    Cell cell;
    locate_index(&grid, points, index, &cell);
    uint axis = lowest_bit(cell.outside_axes), largest = 0;
    FOR_EACH(i, grid.points) {
        real value = points[(long)i * grid.row_stride + axis * grid.column_stride];
        if (locate_index(&grid, points, (uint)i, &cell) == NON_FINITE) continue;
        largest = max(largest, (uint)(bits_of_real(fabs(value)) >> (REAL_BITS - 32)));
        if (i != index) continue;
        report->value = bits_of_real(value);
        report->detail = axis;
    }
    if (largest) atomic_max(&report->selected, largest);
}

// Each point's key, NONE if it is left out, and its score if `scores` is given.
KERNEL grid_keys(Grid grid, __global const real *points, __global const long *batch,
                 __global uint *keys, __global uint *scores, __global Report *report) {
    SHARED uint sum;
    Point point[ITEMS];
    uint causes = 0;
    FOR_ITEMS(k) point[k] = load_point(&grid, points, ITEM(k));
    FOR_ITEMS(k) {
        uint i = ITEM(k);
        if (i >= grid.points) continue;
        Cell cell;
        uint cause = locate(&grid, point + k, &cell), cloud = row_of(batch, grid.clouds, i, grid.points);
        causes += cause;
        if (cause != KEPT) keys[i] = NONE;
        else if (grid.linear) keys[i] = linear_key(&grid, &cell, cloud);
        else store_key(&grid, &cell, cloud, keys + i);
        if (scores) scores[i] = score_of(&grid, point + k, &cell);
    }
    report_left_out(report, causes, &sum);
}

// The cells of the points `indices[i * stride]`.
KERNEL grid_coords(Grid grid, __global const real *points, __global const uint *indices,
                   uint stride, uint count, uint reversed, __global int *coords) {
    FOR_EACH(i, count) {
        Cell cell;
        locate_index(&grid, points, indices[i * stride], &cell);
        FOR_AXES(axis, &grid) {
            uint column = reversed ? grid.axes - 1 - axis : axis;
            coords[i * grid.axes + column] = (int)(cell.offset[axis] + (uint)grid.low[axis]);
        }
    }
}

#if HAS_ATOMIC64
// Leaves the least (score, index) of each cell in a dense table.
KERNEL sample_direct(Grid grid, __global const real *points, __global const long *batch,
                     __global ulong *table, __global Report *report) {
    SHARED uint sum;
    Point point[ITEMS];
    uint causes = 0;
    FOR_ITEMS(k) point[k] = load_point(&grid, points, ITEM(k));
    FOR_ITEMS(k) {
        uint i = ITEM(k);
        if (i >= grid.points) continue;
        Cell cell;
        uint cause = locate(&grid, point + k, &cell);
        causes += cause;
        if (cause != KEPT) continue;
        uint key = linear_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points));
        offer(table + key, (ulong)score_of(&grid, point + k, &cell) << 32 | i);
    }
    report_left_out(report, causes, &sum);
}
#endif

// Leaves each occupied cell's lowest point in a hash table, and gives each point its cell's slot.
// The table holds no keys: a slot's cell is that of the point in it, so any key width works. Each
// cloud has its own two slots a point.
KERNEL voxelize_hash(Grid grid, __global const real *points, __global const long *batch,
                     __global uint *table, __global uint *slots, __global Report *report) {
    SHARED uint sum;
    uint i = GROUP_ID * GROUP + LID, cause = KEPT;
    if (i < grid.points) {
        Cell cell, other;
        uint slot = NONE;
        cause = locate_index(&grid, points, i, &cell);
        if (cause == KEPT) {
            uint cloud = row_of(batch, grid.clouds, i, grid.points), hash = 0;
            uint first = batch ? 2 * (uint)batch[cloud] : 0;
            uint end = 2 * (batch ? (uint)batch[cloud + 1] : grid.points);
            FOR_AXES(axis, &grid) {
                hash = (hash ^ cell.offset[axis]) * 0x9e3779b1u;
                hash ^= hash >> 15;
            }
            slot = first + mul_hi(hash * 0x85ebca6bu, end - first);
            for (;; slot = slot + 1 == end ? first : slot + 1) {
                uint owner = peek32(table + slot);
                if (owner == NONE) owner = atomic_cmpxchg(table + slot, NONE, i);
                if (owner == NONE) break;
                locate_index(&grid, points, owner, &other);
                bool same = true;
                FOR_AXES(axis, &grid) same = same && cell.offset[axis] == other.offset[axis];
                if (same && i < owner) atomic_min(table + slot, i);
                if (same) break;
            }
        }
        slots[i] = slot;
        // An unbounded grid has no outside, so there the host reads this as a cell that is no i32.
        if (cause == OUTSIDE && grid.last[0] == NONE) report_first(&report->bad, i);
    }
    report_left_out(report, cause, &sum);
}
