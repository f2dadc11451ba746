// The points within a radius, with a thread for each query.
//
// The threads of one leaf of queries set out with that leaf's box. So they take the same steps and read the
// same points, which is quicker on a GPU. If that is taking long, the queries are scattered, and each thread
// goes on with its own point.
//
// Variants: F64

#include "tuning.h"
#include "walk.h"

#define MOST_SHARED_LEAVES 64

typedef struct {
    Query query;
    Walk walk;
    Box from;
    uint visited;
    uint first, hits;   // the last leaf, and a bit for each of its points that is in the row
} Row;

DEVICE Row start_row(const Search *search, Query query, GLOBAL const real *query_nodes, uint position) {
    Row row = {query, start_walk(search, &query, position), ((GLOBAL const Box *)query_nodes)[search->query_leaves + position / LEAF]};
    return row;
}

// Goes on to the next leaf, if there is one.
DEVICE bool advance(Row *row, const Search *search, GLOBAL const real *arranged, GLOBAL const real *nodes) {
    Neighbor limit = beyond_radius(search);
    if (++row->visited == MOST_SHARED_LEAVES) row->from = box_at(row->query.point);
    row->first = next_leaf(&row->walk, search, &row->query, nodes, row->from, limit);
    row->hits = 0;
    if (row->first == NONE) return false;
    Box box = ((GLOBAL const Box *)nodes)[search->leaves + row->first / LEAF];
    if (gap2_from(box, row->query.point) <= limit.distance2) row->hits = within(&row->query, arranged, row->first, limit.distance2);
    return true;
}

KERNEL radius_count(Search search, GLOBAL const real *arranged, GLOBAL const real *nodes,
                    OPTIONAL GLOBAL const long *batch, GLOBAL const real *queries, GLOBAL const real *query_nodes,
                    OPTIONAL GLOBAL const long *query_batch, GLOBAL uint *counts, SCALAR(uint, tally),
                    SCALAR(uint, longest)) {
    uint position = BLOCK * THREADS + THREAD, count = 0;
    if (position >= search.queries) return;
    Row row = start_row(&search, load_query(&search, queries, batch, query_batch, position), query_nodes, position);
    for (bool stops = is_too_long(AT(tally)); !stops && advance(&row, &search, arranged, nodes); count += popcount(row.hits)) {
        stops = grows_too_long(AT(tally), count, count + popcount(row.hits));
    }
    counts[row.query.point.index] = count;
    raise_to(AT(longest), count);
}

// Sorts at most NETWORK_WIDTH entries by a bitonic network, which a GPU keeps in registers. A wider one would
// leave room for fewer threads, and the walk needs many.
DEVICE void sort_few(const uint *found, uint count, uint *sorted) {
    uint entries[NETWORK_WIDTH];
    UNROLL for (uint i = 0; i < NETWORK_WIDTH; i++) entries[i] = i < count ? found[i] : NONE;
    UNROLL for (uint run = 1; run < NETWORK_WIDTH; run *= 2) {
        UNROLL for (uint gap = NETWORK_WIDTH / 2; gap; gap /= 2) if (gap <= run) {
            UNROLL for (uint pair = 0; pair < NETWORK_WIDTH / 2; pair++) {
                uint low = pair + (pair & (0 - gap)), high = low ^ (gap == run ? 2 * run - 1 : gap);
                uint least = min(entries[low], entries[high]);
                entries[high] = max(entries[low], entries[high]), entries[low] = least;
            }
        }
    }
    UNROLL for (uint i = 0; i < NETWORK_WIDTH; i++) if (i < count) sorted[i] = entries[i];
}

// Each few are sorted, and merged from the back with those before them.
DEVICE void sort_run(uint *found, uint count) {
    _Pragma("unroll 1") for (uint first = 0; first < count; first += NETWORK_WIDTH) {
        uint few[NETWORK_WIDTH], earlier = first, later = min(count - first, (uint)NETWORK_WIDTH);
        sort_few(found + first, later, few);
        while (later) {
            uint last = earlier + later - 1;
            found[last] = earlier && found[earlier - 1] > few[later - 1] ? found[--earlier] : few[--later];
        }
    }
}

// Each thread has its own row, so every store is a request of its own. Wide ones are fewer.
DEVICE void write_run(const uint *found, uint count, GLOBAL uint *indices, uint start) {
    uint i = 0;
    for (; i < count && (start + i) % 4; i++) indices[start + i] = found[i];
    for (; i + 4 <= count; i += 4) {
        *(GLOBAL uint4 *)(indices + start + i) = make_uint4(found[i], found[i + 1], found[i + 2], found[i + 3]);
    }
    for (; i < count; i++) indices[start + i] = found[i];
}

// Fills the rows, in sorted runs of SORTED_RUN.
KERNEL radius_fill(Search search, GLOBAL const real *arranged, GLOBAL const real *nodes,
                   OPTIONAL GLOBAL const long *batch, GLOBAL const real *queries, GLOBAL const real *query_nodes,
                   OPTIONAL GLOBAL const long *query_batch, GLOBAL const long *splits, GLOBAL uint *indices) {
    uint position = BLOCK * THREADS + THREAD, found[SORTED_RUN];
    if (position >= search.queries) return;
    Row row = start_row(&search, load_query(&search, queries, batch, query_batch, position), query_nodes, position);
    uint end = (uint)splits[row.query.point.index + 1];
    for (uint start = (uint)splits[row.query.point.index]; start < end; start += SORTED_RUN) {
        uint count = 0, wanted = min(end - start, (uint)SORTED_RUN);
        do {
            for (; row.hits && count < wanted; row.hits &= row.hits - 1) {
                found[count++] = ((GLOBAL const TreePoint *)arranged)[row.first + lowest_bit(row.hits)].index;
            }
        } while (count < wanted && advance(&row, &search, arranged, nodes));
        sort_run(found, count);
        write_run(found, count, indices, start);
    }
}
