// Marching cubes reads the volume once, into two bits a sample, and finds the surface in those.
//
// Bit `s` of `inside` and `observed` belongs to sample `s` in memory order; rows are not padded.
// A cell has the number of its lowest sample. Only the words near a change of sign are listed, and
// all later work is on that list.

// Mirrored by `VolumeParameters` in the gpu crate.
typedef struct {
    ulong samples;
    ulong plane;        // nx * ny
    ulong affine[12];   // the bits of reals
    float normal_matrix[9];
    float axis_directions[9];
    uint nx, ny, nz;
    uint words;
    uint interleaved;
    uint sign;          // flips a sample's sign bit
    uint mirrored;
    uint aligned;       // the arrays start on 16-byte blocks
    float level;
    float min_weight;
} Volume;

DEVICE float signed_sample(const Volume *volume, uint bits) {
    return as_float(bits ^ volume->sign);
}

// Bit 0 says inside, and bit 4 observed.
DEVICE uint classify(const Volume *volume, uint bits, bool weighted, uint weight) {
    float value = signed_sample(volume, bits);
    bool observed = isfinite(value) && (!weighted || as_float(weight) > volume->min_weight);
    return (uint)(value < volume->level) | (uint)observed << 4;
}

DEVICE uint classify_four(const Volume *volume, uint4 values, bool weighted, uint4 weights) {
    return classify(volume, values.x, weighted, weights.x) |
           classify(volume, values.y, weighted, weights.y) << 1 |
           classify(volume, values.z, weighted, weights.z) << 2 |
           classify(volume, values.w, weighted, weights.w) << 3;
}

// The low halves of four bytes, side by side.
DEVICE uint low_nibbles(uint bytes) {
    bytes &= 0x0f0f0f0fu;
    bytes = (bytes | bytes >> 4) & 0x00ff00ffu;
    return (bytes | bytes >> 8) & 0xffffu;
}

// A group makes GROUP words. Work-items read four neighbouring samples at a time.
KERNEL mesh_classify(Volume volume, __global const uint *samples, __global const uint *weights,
                     __global uint *inside, __global uint *observed, __global Report *report) {
    SHARED uint staged[2 * GROUP];
    __local uchar *fours = (__local uchar *)staged;
    __global const uint4 *blocks = (__global const uint4 *)samples;
    ulong first = (ulong)GROUP_ID * GROUP * 8 + LID;
    bool whole = volume.aligned && (ulong)(GROUP_ID + 1) * GROUP * 32 <= volume.samples;
    if (whole && volume.interleaved) {
        UNROLL for (uint k = 0; k < 8; k++) {
            uint4 a = blocks[2 * (first + k * GROUP)], b = blocks[2 * (first + k * GROUP) + 1];
            fours[k * GROUP + LID] = classify_four(&volume, make_uint4(a.x, a.z, b.x, b.z), true,
                                                   make_uint4(a.y, a.w, b.y, b.w));
        }
    } else if (whole && weights) {
        UNROLL for (uint k = 0; k < 8; k++) {
            uint4 weight = ((__global const uint4 *)weights)[first + k * GROUP];
            fours[k * GROUP + LID] = classify_four(&volume, blocks[first + k * GROUP], true, weight);
        }
    } else if (whole) {
        uint4 values[8];
        UNROLL for (uint k = 0; k < 8; k++) values[k] = blocks[first + k * GROUP];
        UNROLL for (uint k = 0; k < 8; k++) {
            fours[k * GROUP + LID] = classify_four(&volume, values[k], false, values[k]);
        }
    } else {
        for (uint k = 0; k < 8; k++) {
            uint four = 0;
            for (uint i = 0; i < 4; i++) {
                ulong s = 4 * (first + k * GROUP) + i;
                if (s >= volume.samples) {
                    four |= 16u << i;
                    continue;
                }
                uint weight = volume.interleaved ? samples[2 * s + 1] : weights ? weights[s] : 0;
                bool weighted = volume.interleaved || weights;
                four |= classify(&volume, samples[s << volume.interleaved], weighted, weight) << i;
            }
            fours[k * GROUP + LID] = four;
        }
    }
    BARRIER();
    uint word = GROUP_ID * GROUP + LID, low = staged[2 * LID], high = staged[2 * LID + 1];
    if (word >= volume.words) return;
    uint seen = low_nibbles(low >> 4) | low_nibbles(high >> 4) << 16;
    inside[word] = low_nibbles(low) | low_nibbles(high) << 16;
    observed[word] = seen;
    if (seen != NONE && !peek32(&report->detail)) atomic_or(&report->detail, 1u);
}

// At least 33 bits, from `offset` samples after the first of `word`. Reads past an end stay inside
// the array; the cells that they would describe do not exist.
DEVICE ulong window(const Volume *volume, __global const uint *bits, uint word, long offset) {
    uint first = word + (uint)(offset >> 5), last = volume->words - 1;
    return ((ulong)bits[min(first + 1, last)] << 32 | bits[min(first, last)]) >> (uint)(offset & 31);
}

// The four rows of samples that the 32 cells from `offset` samples after `word` touch.
typedef struct {
    ulong row[4];
} Corners;

DEVICE Corners corners_at(const Volume *volume, __global const uint *bits, uint word, long offset) {
    Corners corners;
    UNROLL for (uint row = 0; row < 4; row++) {
        long step = (row & 1 ? volume->nx : 0) + (row & 2 ? volume->plane : 0);
        corners.row[row] = window(volume, bits, word, offset + step);
    }
    return corners;
}

DEVICE uint with_all_corners(Corners corners) {
    ulong every = corners.row[0] & corners.row[1] & corners.row[2] & corners.row[3];
    return (uint)(every & every >> 1);
}

DEVICE uint with_mixed_corners(Corners corners) {
    ulong some = corners.row[0] | corners.row[1] | corners.row[2] | corners.row[3];
    return (uint)(some | some >> 1) & ~with_all_corners(corners);
}

DEVICE uint case_of(Corners corners, uint bit) {
    uint number = 0;
    UNROLL for (uint row = 0; row < 4; row++) number |= ((uint)(corners.row[row] >> bit) & 3) << 2 * row;
    return number;
}

KERNEL mesh_mark_words(Volume volume, __global const uint *inside, __global uint2 *marks,
                       __global uint *tile_counts) {
    SHARED uint scratch[MARK_SCRATCH];
    uint flags = 0;
    _Pragma("unroll 4") for (uint k = 0; k < (volume.words ? MARK_ITEMS : 0); k++) {
        uint mixed = with_mixed_corners(corners_at(&volume, inside, MARK_ITEM(k), 0));
        flags |= (uint)((mixed != 0) & (MARK_ITEM(k) < volume.words)) << k;
    }
    store_marks(flags, marks, tile_counts, scratch);
}

DEVICE void grid_position(const Volume *volume, ulong s, uint *position) {
    ulong row = s / volume->nx, z = row / volume->ny;
    position[0] = (uint)(s - row * volume->nx);
    position[1] = (uint)(row - z * volume->ny);
    position[2] = (uint)z;
}

// For each axis, the samples of `word` that have a neighbour before them, and after them.
DEVICE void neighbour_masks(const Volume *volume, uint word, uint *has_before, uint *has_after) {
    uint at[3];
    grid_position(volume, (ulong)word * 32, at);
    UNROLL for (uint axis = 0; axis < 3; axis++) has_before[axis] = has_after[axis] = 0;
    for (uint bit = 0; bit < 32 && at[2] < volume->nz;) {
        uint rest = volume->nx - at[0], length = min(rest, 32 - bit);
        uint run = NONE >> (32 - length) << bit;
        has_before[0] |= at[0] == 0 ? run & run << 1 : run;
        has_after[0] |= length == rest ? run & run >> 1 : run;
        has_before[1] |= at[1] > 0 ? run : 0;
        has_after[1] |= at[1] + 1 < volume->ny ? run : 0;
        has_before[2] |= at[2] > 0 ? run : 0;
        has_after[2] |= at[2] + 1 < volume->nz ? run : 0;
        bit += length;
        at[0] = 0;
        if (++at[1] == volume->ny) {
            at[1] = 0;
            at[2]++;
        }
    }
}

// A case has 8 entries: up to five triangles, each three times (corner << 2 | axis), and their count.
#define CASE_ENTRIES 8
#define FACE_COUNT(cases, number) (cases)[(number) * CASE_ENTRIES + CASE_ENTRIES - 1]

// For each listed word: its cells that give faces, and its edges that carry vertices along x, y and
// z, with the vertices before them in its tile of GROUP listed words (w). `tile_counts` gets three
// arrays: vertices, faces and cells.
KERNEL mesh_count(Volume volume, __global const uint *inside, __global const uint *observed,
                  __global const uint *listed, uint count, __global const ushort *cases,
                  __global const Report *report, __global uint *active, __global uint4 *edges,
                  __global uint *tile_counts) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint i = GROUP_ID * GROUP + LID, cells = 0, faces = 0, along[3] = {0, 0, 0};
    if (i < count) {
        uint word = listed[i], has_before[3], has_after[3];
        neighbour_masks(&volume, word, has_before, has_after);
        Corners corners = corners_at(&volume, inside, word, 0);
        // An edge is used if any of the four cells around it, none or one step back, is whole.
        UNROLL for (uint back = 0; back < 7; back++) {
            uint whole = NONE;
            UNROLL for (uint axis = 0; axis < 3; axis++) {
                whole &= back >> axis & 1 ? has_before[axis] : has_after[axis];
            }
            if (report->detail) {
                long step = (back & 1) + (back & 2 ? volume.nx : 0) + (back & 4 ? volume.plane : 0);
                whole &= with_all_corners(corners_at(&volume, observed, word, -step));
            }
            if (back == 0) cells = whole & with_mixed_corners(corners);
            UNROLL for (uint axis = 0; axis < 3; axis++) along[axis] |= back >> axis & 1 ? 0 : whole;
        }
        along[0] &= (uint)(corners.row[0] ^ corners.row[0] >> 1);
        along[1] &= (uint)(corners.row[0] ^ corners.row[1]);
        along[2] &= (uint)(corners.row[0] ^ corners.row[2]);
        for (uint rest = cells; rest; rest &= rest - 1) {
            faces += FACE_COUNT(cases, case_of(corners, lowest_bit(rest)));
        }
    }
    uint vertices = popcount(along[0]) + popcount(along[1]) + popcount(along[2]);
    ulong totals, packed = vertices | (ulong)faces << 20 | (ulong)popcount(cells) << 40;
    uint before = (uint)group_scan64(packed, scratch, &totals) & 0xfffff;
    if (i < count) {
        active[i] = cells;
        edges[i] = make_uint4(along[0], along[1], along[2], before);
    }
    if (LID < 3) tile_counts[LID * GROUPS + GROUP_ID] = (uint)(totals >> 20 * LID) & 0xfffff;
}
