// Invert as one would on CUB: one sort by target. There are two ways to move the rest of an entry.
#include "common.cuh"

// The threads that share a row. Eight entries fill a 32-byte sector.
constexpr int ROW_THREADS = 8;

// The row and the attribute travel through the sort.
struct Carried {
  using Value = uint2;
  const uint32_t* attributes;

  __device__ Value pack(int row, int entry) const {
    return make_uint2(row, __ldg(attributes + entry));
  }
  __device__ uint2 unpack(Value value) const { return value; }
};

// Only the entry's position does. That is less to sort, but the rest must be fetched afterwards.
struct Gathered {
  using Value = int;
  const uint32_t* attributes;
  uint32_t* rows;

  __device__ Value pack(int row, int entry) const {
    rows[entry] = row;
    return entry;
  }
  __device__ uint2 unpack(Value entry) const {
    return make_uint2(__ldg(rows + entry), __ldg(attributes + entry));
  }
};

template <class Way>
__global__ void pack_rows(Way way, const int64_t* __restrict__ row_splits, int rows,
                          typename Way::Value* __restrict__ values) {
  const int row = blockIdx.x * (THREADS / ROW_THREADS) + threadIdx.x / ROW_THREADS;
  if (row >= rows) return;
  const int start = row_splits[row], end = row_splits[row + 1];
#pragma unroll 4
  for (int entry = start + threadIdx.x % ROW_THREADS; entry < end; entry += ROW_THREADS) {
    values[entry] = way.pack(row, entry);
  }
}

struct Lists {
  uint32_t* indices;
  int64_t* row_splits;
  uint32_t* attributes;
};

// Writes the sorted entries, and starts a list wherever the target changes.
template <class Way>
__global__ void write_lists(Way way, const typename Way::Value* __restrict__ values,
                            const uint32_t* __restrict__ targets, int count, int target_count,
                            Lists inverted) {
  uint2 entries[ITEMS];
  int previous[ITEMS], own[ITEMS];
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int at = min(position_of(item), count - 1);
    entries[item] = way.unpack(values[at]);
    previous[item] = at > 0 ? static_cast<int>(targets[at - 1]) : -1;
    own[item] = targets[at];
  }
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int at = position_of(item);
    if (at >= count) return;
    inverted.indices[at] = entries[item].x;
    inverted.attributes[at] = entries[item].y;
    for (int list = previous[item] + 1; list <= own[item]; ++list) inverted.row_splits[list] = at;
    if (at < count - 1) continue;
    for (int list = own[item] + 1; list <= target_count; ++list) inverted.row_splits[list] = count;
  }
}

template <class Way>
cudaError_t invert_by(Way way, Scratch scratch, const uint32_t* targets, const int64_t* row_splits,
                      int count, int rows, Lists inverted) {
  auto* values = scratch.take<typename Way::Value>(count);
  auto* sorted_values = scratch.take<typename Way::Value>(count);
  uint32_t* sorted_targets = scratch.take<uint32_t>(count);
  pack_rows<<<blocks_for(rows, THREADS / ROW_THREADS), THREADS>>>(way, row_splits, rows, values);
  TRY(sort_pairs(scratch, targets, sorted_targets, values, sorted_values, count, rows));
  write_lists<<<blocks_for(count), THREADS>>>(way, sorted_values, sorted_targets, count, rows,
                                              inverted);
  TRY(cudaGetLastError());
  return cudaStreamSynchronize(nullptr);
}

// There are as many targets as rows, and each of the `count` entries has one 4-byte attribute.
extern "C" int invert(char* memory, size_t bytes, const uint32_t* indices,
                      const int64_t* row_splits, const uint32_t* attributes, int count, int rows,
                      int gathers, uint32_t* new_indices, int64_t* new_row_splits,
                      uint32_t* new_attributes) {
  Scratch scratch{memory, bytes};
  const Lists inverted{new_indices, new_row_splits, new_attributes};
  if (gathers) {
    const Gathered way{attributes, scratch.take<uint32_t>(count)};
    return invert_by(way, scratch, indices, row_splits, count, rows, inverted);
  }
  return invert_by(Carried{attributes}, scratch, indices, row_splits, count, rows, inverted);
}
