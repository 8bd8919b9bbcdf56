#include "host/parcellation/partition.hpp"

#include <algorithm>

#include "host/parcellation/draws.hpp"

namespace metavox {

using Kind = MixtureModel::Kind;

double log_rising(double x, double count) { return count == 0 ? 0 : log_gamma(x + count) - log_gamma(x); }

Partition::Partition(const MixtureModel& of, std::vector<Slot> labels)
    : model(of),
      concentration(of.options.concentration.value_or(1)),
      subject_concentration(concentration),
      length_(of.problem.moment_count()),
      slot_length_(length_ * of.problem.subjects) {
  rows.moments.resize((std::ranges::max(labels) + 1) * slot_length_);
  for (std::size_t row = 0; row < labels.size(); ++row)
    model.problem.add_row(row, 1, moments(labels[row], model.problem.subject_of[row]).data());
  rows.labels = std::move(labels);
  rows.labels.push_back(no_slot);
  rows.equal_pairs = model.problem.equal_pairs(rows.labels);
  const std::vector<Slot> clusters = occupied();
  unused_share = 1 / static_cast<double>(clusters.size() + 1);
  for (const Slot slot : clusters) shares[slot] = unused_share;
}

Moments Partition::pooled(Slot slot) const {
  Moments sum(length_);
  for (std::size_t first = slot * slot_length_; first < (slot + 1) * slot_length_; first += length_) {
    for (std::size_t i = 0; i < length_; ++i) sum[i] += rows.moments[first + i];
  }
  return sum;
}

double Partition::size(Slot slot) const {
  double sum = 0;
  for (std::size_t subject = 0; subject < model.problem.subjects; ++subject) sum += count(slot, subject);
  return sum;
}

std::vector<Slot> Partition::occupied() const {
  std::vector<Slot> found;
  for (std::size_t slot = 0, end = slots(); slot < end; ++slot) {
    if (size(slot) > 0) found.push_back(slot);
  }
  return found;
}

Slot Partition::free_slot(std::size_t first) {
  const std::size_t end = slots();
  while (first < end && size(first) > 0) ++first;
  if (first >= max_slots) return no_slot;
  if (first >= end) rows.moments.resize((first + 1) * slot_length_);
  return first;
}

void Partition::move(std::size_t row, Slot to) {
  const MixtureProblem& problem = model.problem;
  const Slot from = std::exchange(rows.labels[row], to);
  if (from != no_slot) problem.add_row(row, -1, moments(from, problem.subject_of[row]).data());
  if (to != no_slot) problem.add_row(row, 1, moments(to, problem.subject_of[row]).data());
  if (problem.neighbours.empty()) return;
  for (const std::uint32_t other : problem.neighbours[row]) {
    const Slot theirs = rows.labels[other];
    if (theirs != no_slot) rows.equal_pairs += static_cast<int>(theirs == to) - static_cast<int>(theirs == from);
  }
}

void Partition::release_free_slots() {
  std::size_t end = 0;
  for (std::size_t slot = 0, before = slots(); slot < before; ++slot)
    size(slot) > 0 ? void(end = slot + 1) : void(unused_share += std::exchange(shares[slot], 0));
  rows.moments.resize(end * slot_length_);
}

void Partition::compact() {
  release_free_slots();
  const std::vector<Slot> clusters = occupied();
  std::array<Slot, max_slots + 1> renamed{};
  renamed[no_slot] = no_slot;
  for (std::size_t slot = 0; slot < clusters.size(); ++slot) {
    renamed[clusters[slot]] = slot;
    if (clusters[slot] == slot) continue;
    std::copy_n(moments(clusters[slot], 0).data(), slot_length_, moments(slot, 0).data());
    shares[slot] = std::exchange(shares[clusters[slot]], 0);
  }
  rows.moments.resize(clusters.size() * slot_length_);
  for (Slot& label : rows.labels) label = renamed[label];
}

double Partition::pseudocount(Slot slot) const {
  return model.kind == Kind::hierarchical ? subject_concentration * shares[slot] : model.kind == Kind::finite ? 1 : 0;
}

double Partition::birth_weight(std::size_t clusters) const {
  if (model.kind == Kind::finite) return static_cast<double>(model.options.fixed_count - clusters);
  return model.kind == Kind::hierarchical ? subject_concentration * unused_share : concentration;
}

void Partition::found(Slot slot, Random& random) {
  if (model.kind != Kind::hierarchical) return;
  const double rest = draw_stick_rest(concentration, random);
  shares[slot] = unused_share * (1 - rest);
  unused_share *= rest;
}

double Partition::log_density() const {
  double sum = model.options.spatial * static_cast<double>(rows.equal_pairs);
  for (const Slot slot : occupied()) {
    sum += model.prior.log_marginal(pooled(slot));
    for (std::size_t subject = 0; subject < model.problem.subjects; ++subject) {
      sum += model.kind == Kind::dirichlet ? std::log(concentration) + log_gamma(count(slot, subject))
                                           : log_rising(pseudocount(slot), count(slot, subject));
    }
  }
  const double total = model.kind == Kind::hierarchical ? subject_concentration : birth_weight(0);
  for (const std::size_t size : model.subject_sizes) sum -= log_rising(total, static_cast<double>(size));
  return sum;
}

}  // namespace metavox
