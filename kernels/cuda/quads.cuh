#pragma once
// Blocks as kernels see them. A thread takes four columns of a row in one access, and a warp whole rows.

#include "kernels/block.hpp"
#include "kernels/cuda/runtime.cuh"

namespace metavox::cuda {

struct alignas(16) Quad {
  __device__ void add(float weight, const Quad other) {
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = fmaf(weight, other.values[i], values[i]);
  }

  float values[4];
};

struct BlockView {
  BlockView(const Block& block)
      : values(block.values.get()),
        rows(block.rows),
        columns(block.columns),
        stride(block.stride),
        quads(block.width() / 4) {}

  [[nodiscard]] __device__ float* row(std::size_t index) const { return values + index * stride; }
  [[nodiscard]] __device__ Quad& at(std::size_t index, unsigned quad) const {
    return reinterpret_cast<Quad*>(row(index))[quad];
  }

  struct Place {
    std::size_t row;
    unsigned quad;
  };
  [[nodiscard]] __device__ Place own_place() const {
    return {own_item() / quads, static_cast<unsigned>(own_item() % quads)};
  }

  float* values;
  std::size_t rows;
  unsigned columns, stride, quads;
};

inline std::size_t quads_of(const Block& block) { return block.rows * block.width() / 4; }

/// Room that is reused from call to call, as a block with any content.
inline Block scratch_block(DeviceArray<float>& room, std::size_t rows, std::size_t columns) {
  room.reserve(rows * padded(columns));
  return {{std::shared_ptr<float>(), room.data()}, rows, columns, padded(columns)};
}

}  // namespace metavox::cuda
