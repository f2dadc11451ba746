// From a packet's sorted keys to its rows, with exact distances. Only neighbours whose keys tie can be out
// of order.

#pragma once
#include "knn_keys.cuh"
#include "network.cuh"
#include "queries.h"

// Whether a lane has registers for all its neighbours, and not just for their keys.
#define ROWS_FIT (SLOTS <= (F64 ? 16 : 32))
// The slots that are then written out at once.
#define WRITTEN (SLOTS % 16 ? 8 : 16)
// Otherwise, the rows that are fetched at once.
#define FETCHED 8

struct Rows {
    const Search &search;
    const Query &query;
    const TreePoint *points;
    const uint *positions;      // of the candidates
    uint spare;                 // the first slots, which are not needed
    uint own_row;               // where this lane's begins, or NONE if it is not written
    uint *indices;
    real *distances;

    // A lane that `settles` has left out a key that ties with its `last`, and looks at all `tested` candidates
    // again. `lists` may lie over the positions.
    METHOD void write_short(const uint *best, uint last, bool settles, uint tested, Neighbor (*lists)[33]) const {
        Neighbor list[SLOTS];
        UNROLL for (uint i = 0; i < SLOTS; i++) {
            list[i] = i < spare ? neighbor(0, 0) : neighbor(INFINITE, NONE);
            if (i < spare || !has_candidate(best[i]) || (settles && keys_tie(best[i], last))) continue;
            list[i] = neighbor_of(points[positions[best[i] & NUMBER_BITS]], query.point);
        }
        _Pragma("unroll 1") for (;;) {
            bool is_sorted = true;
            UNROLL for (uint i = 1; i < SLOTS; i++) is_sorted &= !is_closer(list[i], list[i - 1]);
            if (!__any_sync(WHOLE_WARP, !is_sorted)) break;
            UNROLL for (uint i = 1; i < SLOTS; i++) order_pair(list[i - 1], list[i]);
        }
        if (!__any_sync(WHOLE_WARP, settles)) tested = 0;
        _Pragma("unroll 1") for (uint n = 0; n < tested; n++) {
            TreePoint point = points[positions[n]];
            Neighbor found = neighbor(distance2(point, query.point), point.index);
            bool competes = settles & (key_of(found.distance2, NUMBER_BITS) == last) & may_take(&query, positions[n]);
            if (!(competes && is_closer(found, beyond_radius(&search)) && is_closer(found, list[SLOTS - 1]))) continue;
            list[SLOTS - 1] = found;
            UNROLL for (uint i = SLOTS - 1; i > 0; i--) order_pair(list[i - 1], list[i]);
        }
        // The lists pass through shared memory, so that neighbouring lanes write neighbouring entries.
        UNROLL for (uint first = 0; first < SLOTS; first += WRITTEN) {
            __syncwarp();
            UNROLL for (uint i = 0; i < WRITTEN; i++) lists[i][THREAD] = list[first + i];
            __syncwarp();
            UNROLL for (uint lanes = 0; lanes < 32; lanes += 32 / WRITTEN) {
                uint owner = lanes + THREAD / WRITTEN, i = THREAD % WRITTEN, row = __shfl_sync(WHOLE_WARP, own_row, owner);
                Neighbor found = lists[i][owner];
                if (row != NONE && first + i >= spare) store_neighbor(found, indices, distances, row + first + i - spare);
            }
        }
    }

    METHOD TreePoint point_of(uint key) const { return has_candidate(key) ? points[positions[key & NUMBER_BITS]] : no_point(NONE); }

    METHOD Neighbor neighbor_of(TreePoint point, TreePoint from) const {
        Neighbor found = neighbor(distance2(point, from), point.index);
        return is_closer(found, beyond_radius(&search)) ? found : neighbor(INFINITE, NONE);
    }

    // Moves this lane's key in `slot` ahead of those that tie with it and are farther.
    METHOD void advance(uint (*keys)[33], uint slot) const {
        uint key = keys[slot][THREAD];
        Neighbor own = neighbor_of(point_of(key), query.point);
        _Pragma("unroll 1") for (; slot > spare; slot--) {
            uint before = keys[slot - 1][THREAD];
            if (!keys_tie(before, key) || !is_closer(own, neighbor_of(point_of(before), query.point))) break;
            keys[slot][THREAD] = before;
        }
        keys[slot][THREAD] = key;
    }

    // The keys are put in their exact order in shared memory, and then the whole warp takes each row.
    METHOD void write_long(const uint *best, uint (*keys)[33]) const {
        constexpr uint WORDS = (SLOTS + 31) / 32;
        uint ties[WORDS] = {};
        __syncwarp();
        UNROLL for (uint i = 0; i < SLOTS; i++) {
            keys[i][THREAD] = best[i];
            if (i > 0 && i > spare && keys_tie(best[i], best[i - 1]) && has_candidate(best[i])) ties[i / 32] |= 1u << i % 32;
        }
        UNROLL for (uint word = 0; word < WORDS; word++) {
            _Pragma("unroll 1") for (uint left = own_row == NONE ? 0 : ties[word]; left; left &= left - 1) advance(keys, 32 * word + lowest_bit(left));
        }
        __syncwarp();
        _Pragma("unroll 1") for (uint first = 0; first < 32; first += FETCHED) {
            _Pragma("unroll 1") for (uint i = THREAD; i - THREAD < search.k; i += 32) {
                TreePoint fetched[FETCHED], from;
                UNROLL for (uint n = 0; n < FETCHED; n++) fetched[n] = point_of(i < search.k ? keys[spare + i][first + n] : NONE);
                UNROLL for (uint n = 0; n < FETCHED; n++) {
                    FOR_XYZ(axis) from.p[axis] = __shfl_sync(WHOLE_WARP, query.point.p[axis], first + n);
                    uint row = __shfl_sync(WHOLE_WARP, own_row, first + n);
                    if (row != NONE && i < search.k) store_neighbor(neighbor_of(fetched[n], from), indices, distances, row + i);
                }
            }
        }
    }
};
