// Voxelize as one would on CUB: a key for each point, a sort, and one pass over the runs of keys.
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include "common.cuh"

__global__ void make_keys(const float3* __restrict__ points, int count, int side, float size,
                          uint32_t* __restrict__ keys, int* __restrict__ indices) {
  float3 loaded[ITEMS];
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) loaded[item] = points[min(position_of(item), count - 1)];
#pragma unroll
  for (int item = 0; item < ITEMS; ++item) {
    const int at = position_of(item);
    if (at >= count) return;
    const float3 point = loaded[item];
    const uint32_t x = point.x / size, y = point.y / size, z = point.z / size;
    keys[at] = (z * side + y) * side + x;
    indices[at] = at;
  }
}

struct CellOfKey {
  uint32_t side;

  __host__ __device__ int3 operator()(uint32_t key) const {
    const uint32_t line = key / side;
    return make_int3(key % side, line % side, line / side);
  }
};

__global__ void finish(const int* voxels, int count, int64_t* row_splits, int* voxels_on_host) {
  row_splits[*voxels] = count;
  *voxels_on_host = *voxels;
}

// All points lie in the unit cube, which has `side` cells on an axis and fewer than 2³² in all.
// The results have room for a voxel a point. `voxels_on_host` is pinned memory, which saves a copy.
extern "C" int voxelize(char* memory, size_t bytes, const float3* points, int count, int side,
                        int3* coords, int* point_indices, int64_t* row_splits,
                        int* voxels_on_host) {
  Scratch scratch{memory, bytes};
  uint32_t* keys = scratch.take<uint32_t>(count);
  uint32_t* sorted_keys = scratch.take<uint32_t>(count);
  int* indices = scratch.take<int>(count);
  int* voxels = scratch.take<int>(1);

  make_keys<<<blocks_for(count), THREADS>>>(points, count, side, 1.0 / side, keys, indices);
  const int64_t cells = int64_t{side} * side * side;
  TRY(sort_pairs(scratch, keys, sorted_keys, indices, point_indices, count, cells));
  // The first key of each run gives its cell, and that key's position gives its start.
  const CellOfKey cell_of_key{static_cast<uint32_t>(side)};
  TRY(cub::DeviceSelect::UniqueByKey(
      scratch.next, scratch.bytes, sorted_keys, thrust::counting_iterator<int>(0),
      thrust::make_transform_output_iterator(coords, cell_of_key), row_splits, voxels, count));
  finish<<<1, 1>>>(voxels, count, row_splits, voxels_on_host);
  TRY(cudaGetLastError());
  return cudaStreamSynchronize(nullptr);
}
