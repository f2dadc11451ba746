// The commonest value of each list, for some columns at a time.
//
// A record's key is a value, in one or two words, and then its slot: `column * lists + list`. Once the
// records are sorted, each slot's longest run wins, and the first of those that tie.

#include "abi_reduce.h"
#include "numbers.h"
#include "rows.h"

// The first word must not be NONE, so it has 16 bits of the value and the next has the rest.
KERNEL mode_keys(Reduce job, GLOBAL const void *features, GLOBAL const uint *members, GLOBAL const long *splits,
                 uint first_column, uint count, uint value_words, GLOBAL uint *keys) {
    FOR_EACH(i, count) {
        uint column = (uint)i / job.members, position = (uint)i % job.members;
        long element = members[position] * job.row_stride + (first_column + column) * job.column_stride;
        ulong key = key_of(job.number, load_bits(features, element, job.number.size));
        keys[i] = (uint)key & 0xffff;
        for (uint word = 1; word < value_words; word++) keys[(ulong)word * count + i] = (uint)(key >> (32 * word - 16));
        keys[(ulong)value_words * count + i] = column * job.lists + row_of(splits, job.lists, position, job.members);
    }
}

// Raises each slot's `longest` by its runs. Given `winners`, it notes the first that is so long instead.
KERNEL mode_runs(GLOBAL const uint *keys, uint count, uint value_words, GLOBAL const uint *starts, uint runs,
                 GLOBAL uint *longest, OPTIONAL GLOBAL uint *winners) {
    FOR_EACH(run, runs) {
        uint start = starts[run], length = (run + 1 < runs ? starts[run + 1] : count) - start;
        uint slot = keys[(ulong)value_words * count + start];
        if (!winners) raise_to(longest + slot, length);
        else if (length == longest[slot]) note_fault(winners + slot, start);
    }
}

// `records` has each sorted record's position before the sort.
KERNEL mode_write(Reduce job, GLOBAL const void *features, GLOBAL const uint *members, uint first_column,
                  uint slots, GLOBAL const uint *winners, GLOBAL const uint *records, GLOBAL void *rows) {
    FOR_EACH(slot, slots) {
        uint column = first_column + (uint)slot / job.lists, list = (uint)slot % job.lists;
        ulong bits = 0;
        if (winners[slot]) {
            uint member = members[records[~winners[slot]] % job.members];
            bits = load_bits(features, member * job.row_stride + column * job.column_stride, job.number.size);
        }
        store_bits(rows, (ulong)list * job.columns + column, job.number.size, canonical_bits(job.number, bits));
    }
}
