#include "host/inference/label_design.hpp"

#include <cmath>
#include <numeric>

#include "host/errors.hpp"

namespace metavox {
namespace {

std::vector<std::uint32_t> smaller_group(std::size_t rows, std::size_t rows_of_a) {
  constexpr std::size_t max_rows = 1'000'000;  // Each must keep some of a voxel's 2^24 units.
  if (rows > max_rows) throw InputError("a contrast takes at most {} experiments", max_rows);
  std::vector<std::uint32_t> members(std::min(rows_of_a, rows - rows_of_a));
  std::iota(members.begin(), members.end(), members.size() == rows_of_a ? 0 : rows_of_a);
  return members;
}

}  // namespace

LabelDesign::LabelDesign(std::vector<double> sizes, std::size_t rows_of_a, const ShuffleOptions& options)
    : sums_a(2 * rows_of_a <= sizes.size()),
      sizes_(std::move(sizes)),
      observed_(smaller_group(sizes_.size(), rows_of_a)),
      options_(options.inference),
      has_blocks_(options.block_size > 0),
      blocks_(sizes_, observed_, options.block_size),
      chances_(blocks_.chances()) {}

Shuffles LabelDesign::shuffles(const decltype(Shuffles::rows)& rows, ShuffleScale scale) const {
  return {rows, chances_, observed_,
          [this](std::uint64_t permutation, std::span<std::uint32_t> drawn) {
            blocks_.draw(options_.seed, permutation, drawn);
          },
          scale};
}

std::string LabelDesign::shortage() const {
  const double draws = std::pow(10, blocks_.log10_draws());
  if (draws * options_.alpha > 2) return "";
  const bool blocked = without_blocks().blocks_.log10_draws() > std::log10(2 / options_.alpha);
  return fmt::format(
      "the groups' labels can be shuffled in only {:.0f} way(s), too few to reach p < {}: {}", draws, options_.alpha,
      blocked ? "the groups differ so much in foci per experiment that few experiments have a match in the other"
              : "there are too few experiments");
}

bool LabelDesign::is_lopsided() const {
  std::array<double, 2> means{};
  for (std::size_t row = 0; row < sizes_.size(); ++row) {
    const bool summed = row >= observed_.front() && row <= observed_.back();
    means[summed ? 0 : 1] +=
        1 / sizes_[row] / static_cast<double>(summed ? observed_.size() : sizes_.size() - observed_.size());
  }
  constexpr double ratio = 1.5;
  return std::ranges::max(means) > ratio * std::ranges::min(means);
}

bool LabelDesign::needs_guard() const {
  const double share = share_of_rows();
  double mean = 0;
  for (const double size : sizes_) mean += std::log(size) / static_cast<double>(sizes_.size());
  double variance = 1e-9;
  for (const double size : sizes_) variance += std::pow(std::log(size) - mean, 2) * share * (1 - share);
  double lead = 0;
  for (const std::uint32_t row : observed_) lead += std::log(sizes_[row]) - mean;
  constexpr double by_chance = 2;  // Standard deviations of free shuffling.
  return has_blocks_ && std::abs(lead) > by_chance * std::sqrt(variance);
}

LabelDesign LabelDesign::without_blocks() const {
  LabelDesign design = *this;
  design.has_blocks_ = false;
  design.blocks_ = LabelBlocks(sizes_, observed_, 0);
  design.chances_ = design.blocks_.chances();
  return design;
}

float LabelDesign::share_of_rows() const {
  return static_cast<float>(observed_.size()) / static_cast<float>(sizes_.size());
}

float LabelDesign::share_of_sizes() const {
  const auto first = sizes_.begin() + observed_.front();
  return static_cast<float>(std::accumulate(first, first + std::ssize(observed_), 0.0) /
                            std::accumulate(sizes_.begin(), sizes_.end(), 0.0));
}

}  // namespace metavox
