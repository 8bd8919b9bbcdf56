#pragma once

#include "host/parcellation/model.hpp"

namespace metavox {

/// The state of a chain: the rows' clusters, and the prior's own variables.
class Partition {
 public:
  Partition(const MixtureModel& of, std::vector<Slot> labels);

  /// The slots that have moments, free ones among them.
  [[nodiscard]] std::size_t slots() const { return rows.moments.size() / slot_length_; }

  [[nodiscard]] std::span<double> moments(Slot slot, std::size_t subject) {
    return std::span(rows.moments).subspan(slot * slot_length_ + subject * length_, length_);
  }
  [[nodiscard]] double count(Slot slot, std::size_t subject) const {
    return rows.moments[slot * slot_length_ + subject * length_];
  }

  /// Over all subjects.
  [[nodiscard]] Moments pooled(Slot slot) const;
  [[nodiscard]] double size(Slot slot) const;
  [[nodiscard]] std::vector<Slot> occupied() const;

  /// The first free slot from `first` on, with room made for its moments; no_slot if all are taken.
  Slot free_slot(std::size_t first = 0);

  /// Without a change to the shares.
  void move(std::size_t row, Slot to);

  /// Returns the shares of free slots to the unused one, and forgets the free slots at the end.
  void release_free_slots();

  /// Renumbers the clusters from 0, so that no slot is free.
  void compact();

  /// A row's prior weight in a cluster is the count of its subject's other rows there, plus this.
  [[nodiscard]] double pseudocount(Slot slot) const;

  /// Its weight for a new cluster, beside so many that exist.
  [[nodiscard]] double birth_weight(std::size_t clusters) const;

  /// Gives a new cluster a part of the unused share.
  void found(Slot slot, Random& random);

  /// Of the rows and the partition, given the prior's variables.
  [[nodiscard]] double log_density() const;

  const MixtureModel& model;
  Assignment rows;
  double concentration;  ///< Of the one process, or of the group's.

  // Only for the hierarchical model: each subject's weights scatter about the group's shares.
  double subject_concentration;
  std::array<double, max_slots> shares{};
  double unused_share = 1;

 private:
  std::size_t length_, slot_length_;
};

/// The logarithm of x (x + 1) ... (x + count - 1).
double log_rising(double x, double count);

}  // namespace metavox
