#pragma once
// Summaries of sampled partitions that do not depend on how each numbers its clusters.

#include "kernels/mixture.hpp"

namespace metavox {

/// One partition of the rows, with its parts numbered from 0 by falling size.
struct Labelling {
  std::vector<Slot> labels;
  std::vector<float> confidence;  ///< By row.
  std::vector<double> stability;  ///< By part: its mean Dice overlap with each sample's most similar one.
};

class Consensus {
 public:
  Consensus(std::span<const std::vector<Slot>> samples, int threads);

  /// The sample with the least mean variation of information to the others.
  [[nodiscard]] std::size_t central_sample() const;

  /// That sample without its noise: clusters that are small and unstable go, and each row takes the cluster with whose
  /// other rows it is most often together. Its confidence is how often that is.
  [[nodiscard]] Labelling components() const;

  /// The components joined into parcels. A row's confidence is the mean share of its sampled cluster that lies in its
  /// parcel. In a sample, a parcel is the clusters that lie mostly in it.
  [[nodiscard]] Labelling joined(const Labelling& components, std::span<const Slot> parcel_of) const;

 private:
  /// A partition of the kinds of row.
  struct Parts {
    std::vector<Slot> labels;
    std::vector<double> sizes;
  };

  [[nodiscard]] Parts by_falling_size(std::vector<Slot> labels) const;

  /// The rows that each part of `a` shares with each of `b`, by part of `a`.
  [[nodiscard]] std::vector<double> overlaps(const Parts& a, const Parts& b) const;

  [[nodiscard]] std::vector<double> stability_of(const Parts& parts) const;

  /// Calls visit(kind, its membership in each part), from several threads.
  template <class Visit>
  void for_each_membership(const Parts& parts, Visit visit) const;

  [[nodiscard]] Labelling by_row(const Parts& parts, std::span<const float> confidence,
                                 std::vector<double> stability) const;

  // Rows that are together in every sample are of one kind. Where clusters are clear, there are few kinds.
  std::vector<std::uint32_t> kind_of_, weights_;
  std::vector<Parts> samples_;
  int threads_;
};

}  // namespace metavox
