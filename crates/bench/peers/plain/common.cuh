// What the plain rivals share. They trust their input, and the caller brings all their memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <cub/device/device_radix_sort.cuh>

// Returns the error of a CUDA call that fails.
#define TRY(call) \
  if (const cudaError_t status = (call); status != cudaSuccess) return status

constexpr int THREADS = 256;
// Each thread of a streaming kernel loads this many items before it uses any, to hide the latency.
constexpr int ITEMS = 4;

inline int blocks_for(int64_t count, int per_block = THREADS * ITEMS) {
  return static_cast<int>((count + per_block - 1) / per_block);
}

// The position of one of this thread's items. Neighbouring threads get neighbouring positions.
__device__ inline int position_of(int item) {
  return (blockIdx.x * ITEMS + item) * THREADS + threadIdx.x;
}

// Temporary arrays, cut from the front of one allocation. CUB gets what is left.
struct Scratch {
  char* next;
  size_t bytes;

  template <class T>
  T* take(size_t count) {
    const size_t aligned = (count * sizeof(T) + 255) / 256 * 256;
    T* array = reinterpret_cast<T*>(next);
    next += aligned;
    bytes -= aligned;
    return array;
  }
};

// A stable sort that looks only at the bits of keys below `key_count`.
template <class Value>
cudaError_t sort_pairs(Scratch scratch, const uint32_t* keys, uint32_t* sorted_keys,
                       const Value* values, Value* sorted_values, int count, int64_t key_count) {
  int bits = 1;
  while ((int64_t{1} << bits) < key_count) ++bits;
  return cub::DeviceRadixSort::SortPairs(scratch.next, scratch.bytes, keys, sorted_keys, values,
                                         sorted_values, count, 0, bits);
}

extern "C" int cub_version() { return CUB_VERSION; }
