// The second split of a sparse grid's sort. Each chunk of a coarse bucket is split into that bucket's fine
// buckets. Those are small and may be uneven, so few keys need be drawn: neighbours are grouped afterwards, by
// their true sizes.

#include "chunks.cuh"
#include "stable_split.cuh"

// Makes the search tree of the coarse buckets, and after it that of each one's fine buckets. Says whether
// one key was drawn more than `most_alike` times.
KERNEL_OF(STABLE_THREADS, 1)
fine_plant(const uint *drawn, SCALAR(const uint, count), uint most_alike, uint *trees, SCALAR(uint, crowded)) {
    if (THREAD >= STABLE_DIGITS) return;
    uint coarse = BLOCKS - 1, bucket = BLOCK ? (BLOCK - 1) * STABLE_WAYS + THREAD : THREAD * STABLE_WAYS;
    uint place = (ulong)bucket * *count / (coarse * STABLE_WAYS);
    uint key = THREAD < STABLE_WAYS && place < *count ? drawn[place] : NONE;
    trees[BLOCK * STABLE_DIGITS + (THREAD ? (STABLE_DIGITS + THREAD) >> (lowest_bit(THREAD) + 1) : 0)] = key;
    if (place + most_alike < *count && drawn[place + most_alike] == key) *crowded = 1;
}

// A block splits a chunk, if it has records.
KERNEL_OF(STABLE_THREADS, 4)
fine_split(const uint2 *coarse_records, const ushort *turned, const uint *offsets, uint pitch,
           const uint4 *chunks, const uint *trees, uint2 *records, ushort *starts) {
    alignas(16) SHARED uint marks[STABLE_TILE], points[STABLE_TILE];
    SHARED StableSplit split;
    uint4 chunk = chunks[BLOCK];
    clear_marks<STABLE_THREADS>(marks, STABLE_TILE);
    if (!chunk.z) return;
    BARRIER();
    split.load(trees + (chunk.x + 1) * STABLE_DIGITS);
    mark_chunk<STABLE_THREADS, STABLE_DEPTH>(chunk, turned, offsets, pitch, marks);
    uint2 own[STABLE_DEPTH];
    uint carried = 0;
    UNROLL for (uint k = 0; k < STABLE_DEPTH; k++) {
        uint source = Marker::source(marks, stable_number(k), carried);
        own[k] = stable_number(k) < chunk.z ? coarse_records[source] : make_uint2(NONE, NONE);
    }
    // Each key takes the place of its own mark.
    UNROLL for (uint k = 0; k < STABLE_DEPTH; k++) marks[stable_number(k)] = own[k].x, points[stable_number(k)] = own[k].y;
    auto record_of = [&](uint number) { return make_uint2(marks[number], points[number]); };
    split.store([&](uint k) { return own[k].x; }, record_of, records, starts);
}

// A block packs a coarse bucket's fine ones into groups that one block can sort, unless one is crowded.
// A group is its first chunk (x), its chunks (y), its first bucket and above 16 bits its last one's
// successor (z), and where it starts among the sorted records (w).
KERNEL_OF(STABLE_THREADS, 1)
fine_group(const uint2 *spans, const ushort *starts, uint4 *groups, SCALAR(uint, count), SCALAR(uint, crowded)) {
    constexpr uint ROOM = 1 << GROUP_BITS;
    SHARED uint before[STABLE_DIGITS], cuts[STABLE_DIGITS], made, place;
    uint2 span = spans[BLOCK];
    uint first = first_chunk(BLOCK, span.x, lowest_bit(STABLE_TILE)), chunks = (span.y - span.x + STABLE_TILE - 1) / STABLE_TILE;
    if (THREAD < STABLE_DIGITS) {
        uint sum = 0;
        _Pragma("unroll 16") for (uint chunk = first; chunk < first + chunks; chunk++) sum += starts[chunk * STABLE_DIGITS + THREAD];
        before[THREAD] = sum;
    }
    BARRIER();
    if (THREAD < STABLE_WAYS && before[THREAD + 1] - before[THREAD] > ROOM) *crowded = 1;
    if (THREAD == 0) {
        uint n = 0, end = 0;
        _Pragma("unroll 15") for (uint bucket = 0; bucket < STABLE_WAYS; bucket++) {
            if (before[bucket + 1] > end) cuts[n++] = bucket, end = before[bucket] + ROOM;
        }
        cuts[n] = STABLE_WAYS;
        made = n, place = atomic_add(count, n);
    }
    BARRIER();
    if (THREAD >= made) return;
    groups[place + THREAD] = make_uint4(first, chunks, cuts[THREAD] | cuts[THREAD + 1] << 16, span.x + before[cuts[THREAD]]);
}
