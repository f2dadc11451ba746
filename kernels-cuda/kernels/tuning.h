// The shapes of CUDA's kernels, as measured on an H100. The host reads them too.

#pragma once

// Threads in a block of a portable kernel.
#define THREADS 256

// Threads in a block of the scan.
#define SCAN_THREADS 256
// Values for each of them.
#define SCAN_DEPTH 8

// Threads in a block of the selection.
#define SELECT_THREADS 256
// Words for each of them.
#define SELECT_DEPTH 16

// The most bits that one pass sorts by.
#define DIGIT_BITS 8
// Threads in a block of the sort, one for each digit.
#define SORT_THREADS 256
// Records for each of them. Large tiles write long runs, and a run's ends are partial sectors,
// which cost a read each.
#define SORT_DEPTH 32
// The same for a sort too small to give each multiprocessor such a tile.
#define SHALLOW_DEPTH 8
// The same for buckets. They often average a power of two, and a tile of just that size would split
// half of them.
#define BUCKET_DEPTH 36
// Threads in a block that counts digits.
#define HISTOGRAM_THREADS 512
// Keys that each of them reads at once.
#define HISTOGRAM_DEPTH 8

// Threads in a block that splits a tile.
#define SPLIT_THREADS 512
// Records for each of them.
#define SPLIT_DEPTH 16
// The most buckets of a split.
#define MOST_BUCKETS 4096
// Threads in a block that settles a bucket.
#define SETTLE_THREADS 1024
// A tile's piece of a bucket counts towards crowding from this length. Shorter ones cannot add up
// to much more than one multiprocessor's share of the records.
#define LONG_PIECE 64

// The words that a mailbox holds.
#define MAILBOX_WORDS 128

// Threads in a block of a kernel whose blocks run together. It has at most as many blocks and clouds.
#define TOGETHER_THREADS 512
// The blocks of such a kernel that should fit on a multiprocessor.
#define TOGETHER_RESIDENT 3
// The same for the one that sorts.
#define TOGETHER_SORT_RESIDENT 2
// The bits of a point's index in its records.
#define TOGETHER_INDEX_BITS 20
// The keys whose bits are counted together, when voxels are numbered by key.
#define TOGETHER_STRETCH 256

// The entries that a block of an inversion splits.
#define INVERT_TILE 8192
// Threads in that block.
#define INVERT_THREADS 512
// The entries from one whose row is looked up to the next.
#define INVERT_STEP 256
// A tile's entries lie in fewer consecutive buckets than this.
#define INVERT_WINDOW 4096
// The records that a block settles at once. Buckets often average a power of two.
#define INVERT_BUCKET 9216
// Threads in that block.
#define INVERT_SETTLE_THREADS 512

// The keys that are drawn for each bucket of a sparse sample.
#define DRAWS_A_BUCKET 64
// A bucket of a sparse sample never crosses a multiple of 2 to this power.
#define LOW_KEY_BITS 31
// The slots of the hash table in which such a bucket is settled, as bits.
#define SLOT_BITS 14
// The equal parts into which an axis is cut, to find where it is empty.
#define STRETCHES 256

// Threads in a block that sorts a bucket of a dense grid.
#define DENSE_THREADS 512
// The most records of such a bucket, and the most cells.
#define DENSE_BUCKET 8192
// The most tiles for each of its threads.
#define DENSE_PIECES 8
// The most points of one of its cells.
#define MOST_COMPARED 64

// Threads in a block that splits a tile stably, for a sparse grid's sort.
#define STABLE_THREADS 256
// Records for each of them.
#define STABLE_DEPTH 16
// The buckets of such a split. One more digit is for the records that a tile lacks.
#define STABLE_WAYS 255
// Threads in a block that cuts a coarse bucket into chunks.
#define CUT_THREADS 1024
// Threads in a block that sorts a group of fine buckets.
#define GROUP_THREADS 512
// The most records of such a group, as bits.
#define GROUP_BITS 13

// The side of the squares in which a split's starts are turned round.
#define TURN_SIDE 64

// Threads in a block that takes a packet of queries: one warp, and a leaf of them.
#define PACKET_THREADS 32
// A packet is compact if its squared diagonal is at most this many times each query's squared reach.
#define COMPACT_PACKET 24
// The most notes that a packet leaves when it counts radius lists.
#define MOST_NOTES 20
// The longest radius list that a packet fills.
#define SHORT_ROW 64
// A packet with this many longer ones gets a whole block.
#define FEWEST_LONG_ROWS 8
// Threads in such a block.
#define LONG_THREADS 128
// Such blocks that should fit on a multiprocessor.
#define LONG_RESIDENT 6

// Threads in a block whose warps each take one query.
#define ALONE_THREADS 64
// The blocks of such a kernel that should fit on a multiprocessor.
#define ALONE_RESIDENT 20
// Such a warp merges what it has found once that is k over this.
#define ALONE_EAGERNESS 2
// The entries of a radius list that it sorts at once.
#define SORTED_RUN 1024
