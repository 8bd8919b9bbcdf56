#pragma once

#include "kernels/backend.hpp"

namespace metavox {

/// Gives a batch of permutations' fields, one brick at a time on each thread.
class TallySource {
 public:
  virtual ~TallySource() = default;

  /// The most permutations in a batch.
  [[nodiscard]] virtual std::size_t max_batch() const = 0;

  virtual void draw(std::uint64_t first, std::size_t count) = 0;

  /// Moves a thread on to a brick. Returns false if its fields are zero in every permutation.
  virtual bool open(int thread, std::uint32_t flat, TallyBrick& brick) = 0;

  /// The open brick's values in the batch's permutations first, first + 1, ...
  virtual void fill(int thread, std::size_t first, std::span<BrickValues> fields) = 0;
};

std::unique_ptr<TallySource> tally_source(const Domain& domain, const Shuffles& shuffles, int threads);
std::unique_ptr<TallySource> tally_source(const Domain& domain, const Scatters& scatters, int threads);

}  // namespace metavox
