// The settling of a dense sample: a bucket's table of least (score, index) fits in shared memory.

#include "split.cuh"

// Merges the tables of a crowded bucket's parts in `merged`, and says whether this part is the last,
// whose `table` then has the result. The first to arrive stores its own, so `merged` needs no fill.
DEVICE bool merge_parts(Part part, ulong *table, uint cells, ulong *merged, uint2 *progress) {
    SHARED uint ticket;
    uint *arrived = &progress[part.crowded_number].x, *finished = &progress[part.crowded_number].y;
    merged += (ulong)part.crowded_number * cells;
    if (THREAD == 0) {
        ticket = atomic_inc(arrived);
        while (ticket && !*(volatile uint *)finished) {}
        __threadfence();
    }
    BARRIER();
    for (uint cell = THREAD; cell < cells; cell += SETTLE_THREADS) {
        if (ticket == 0) merged[cell] = table[cell];
        else if (table[cell] != NONE64) atom_min(merged + cell, table[cell]);
    }
    __threadfence();
    BARRIER();
    bool last = __syncthreads_or(THREAD == 0 && atomic_inc(finished) == part.parts - 1);
    __threadfence();
    for (uint cell = THREAD; last && cell < cells; cell += SETTLE_THREADS) {
        table[cell] = load_relaxed64(merged + cell);
    }
    return last;
}

// Gives each of a bucket's `cells` its winner or NONE. It takes 8 bytes of dynamic shared memory a cell.
KERNEL_OF(SETTLE_THREADS, 1)
dense_settle(const uint2 *records, const ushort *starts, uint tiles, uint buckets, uint cells,
             const uint *crowding, uint share, uint spare, ulong *merged, uint2 *progress,
             uint *winners) {
    extern SHARED ulong table[];
    Part part = find_part(crowding, buckets, share, spare);
    if (!part.parts) return;
    for (uint cell = THREAD; cell < cells; cell += SETTLE_THREADS) table[cell] = NONE64;
    auto load = [&](uint place) { return records[place]; };
    for_each_record(part, starts, tiles, buckets, load, [&](uint2 record, uint place) {
        ulong bid = (ulong)record.y << 32 | (place / SPLIT_TILE * SPLIT_TILE + record.x % SPLIT_TILE);
        ulong *cell = table + record.x / SPLIT_TILE;
        if (bid < *(volatile ulong *)cell) atom_min(cell, bid);
    });
    BARRIER();
    if (part.parts > 1 && !merge_parts(part, table, cells, merged, progress)) return;
    winners += (ulong)part.bucket * cells;
    for (uint cell = THREAD; cell < cells; cell += SETTLE_THREADS) winners[cell] = (uint)table[cell];
}
