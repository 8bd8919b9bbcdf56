#pragma once
// The vector loops over one brick of a null that differs from voxel to voxel.

#include <span>
#include <vector>

#include "kernels/common/tally.hpp"
#include "kernels/common/tfce.hpp"

namespace metavox {

/// What one thread has found of one side of one permutation.
struct TallyFinds {
  float max = 0;
  std::vector<Piece> pieces;
};

/// Rounds the rows to whole units, zero outside the mask, and sets the brick's scale, means and margins. Only the
/// rows that are `used`, in rising order, may be other than zero. Returns what a 1 has become.
BrickValues round_rows(BrickValues* rows, std::span<const std::uint32_t> used, BrickBits mask,
                       std::span<const float> chances, std::span<const float> observed_flags, ShuffleScale scale,
                       TallyBrick& brick);

/// `members` holds as many rows for each of `sums`.
void sum_rows(const BrickValues* rows, std::span<const std::uint32_t> members, std::span<BrickValues> sums);

/// The same for rows that are `one` at the voxels of their word, and zero elsewhere.
void sum_words(const BrickBits* rows, const BrickValues& one, std::span<const std::uint32_t> members,
               std::span<BrickValues> sums);

/// Replaces `a` by its balanced difference from `b`.
void subtract_balanced(BrickValues& a, const BrickValues& b, const std::array<float, 2>& shares);

void add_pilots(std::span<const BrickValues> fields, int sides, PilotBrick& pilots);

/// Adds to the brick's counts, and to the finds of each side of each field.
void add_fields(std::span<const BrickValues> fields, const TallyRule& rule, std::uint32_t flat, TallyBrick& brick,
                TallyFinds* finds);

BrickValues z_values(const TallyBrick& brick, int side, const BrickValues& field);

}  // namespace metavox
