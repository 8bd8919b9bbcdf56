#include "host/inference/blocks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/indices.hpp"
#include "host/random.hpp"

namespace metavox {

LabelBlocks::LabelBlocks(std::span<const double> sizes, std::span<const std::uint32_t> members, std::size_t block_size)
    : order_(count_to(sizes.size())) {
  std::ranges::stable_sort(order_, {}, [&](std::uint32_t unit) { return sizes[unit]; });
  std::vector<bool> is_member(sizes.size());
  for (const std::uint32_t unit : members) is_member[unit] = true;
  blocks_.push_back({0, 0, 0});
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const bool full = block_size > 0 && blocks_.back().size >= block_size && order_.size() - i >= block_size;
    if (full && sizes[order_[i]] != sizes[order_[i - 1]]) blocks_.push_back({i, 0, 0});
    ++blocks_.back().size;
    blocks_.back().members += is_member[order_[i]] ? 1 : 0;
  }
}

void LabelBlocks::draw(std::uint64_t seed, std::uint64_t permutation, std::span<std::uint32_t> members) const {
  Random random(seed, Stream::labels, permutation);
  std::vector<std::uint32_t> shuffled = order_;
  auto out = members.begin();
  for (const Block& block : blocks_) {
    const std::span units = std::span(shuffled).subspan(block.first, block.size);
    random.choose(units, block.members);
    out = std::copy_n(units.begin(), block.members, out);
  }
}

std::vector<std::uint32_t> LabelBlocks::partners(std::uint64_t seed, std::uint64_t permutation) const {
  Random random(seed, Stream::labels, permutation);
  std::vector<std::uint32_t> shuffled = order_;
  for (const Block& block : blocks_) random.choose(std::span(shuffled).subspan(block.first, block.size), block.size);
  std::vector<std::uint32_t> result(order_.size());
  for (std::size_t i = 0; i < order_.size(); ++i) result[order_[i]] = shuffled[i];
  return result;
}

std::vector<float> LabelBlocks::chances() const {
  std::vector<float> result(order_.size());
  for (const Block& block : blocks_) {
    for (std::size_t i = 0; i < block.size; ++i)
      result[order_[block.first + i]] = static_cast<float>(block.members) / static_cast<float>(block.size);
  }
  return result;
}

double LabelBlocks::log10_draws() const {
  double total = 0;
  for (const Block& block : blocks_) {
    for (std::size_t i = 0; i < block.members; ++i)
      total += std::log10(static_cast<double>(block.size - i) / static_cast<double>(i + 1));
  }
  return total;
}

}  // namespace metavox
