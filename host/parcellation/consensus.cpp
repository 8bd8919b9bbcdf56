#include "host/parcellation/consensus.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "host/parcellation/sampling.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Whether a cluster of the central sample is more than that sample's noise. The fewer its rows, the more it must last.
bool lasts(double size, double rows, double stability) {
  constexpr double handful = 10;
  const bool is_large = size >= large_share * rows;
  return (is_large && size >= handful) || stability >= (is_large || size >= handful ? 0.5 : 0.9);
}

/// The entropy of these counts is the log of their total, less this sum over the total.
double sum_of_n_log_n(std::span<const double> counts) {
  double sum = 0;
  for (const double count : counts) sum += count > 1 ? count * std::log(count) : 0;
  return sum;
}

}  // namespace

Consensus::Consensus(std::span<const std::vector<Slot>> samples, int threads) : threads_(threads) {
  const std::size_t rows = samples[0].size();
  std::string histories(rows * samples.size(), 0);
  Team(threads).for_parts(rows, 256, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      for (std::size_t row = first; row < first + count; ++row)
        histories[row * samples.size() + s] = static_cast<char>(samples[s][row]);
    }
  });
  std::unordered_map<std::string_view, std::uint32_t> kinds;
  std::vector<std::size_t> examples;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto [entry, is_new] =
        kinds.try_emplace(std::string_view(histories).substr(row * samples.size(), samples.size()), kinds.size());
    if (is_new) examples.push_back(row);
    weights_.resize(kinds.size());
    ++weights_[kind_of_.emplace_back(entry->second)];
  }
  for (const std::vector<Slot>& sample : samples) {
    std::vector<Slot> labels;
    labels.reserve(examples.size());
    for (const std::size_t row : examples) labels.push_back(sample[row]);
    samples_.push_back(by_falling_size(std::move(labels)));
  }
}

Consensus::Parts Consensus::by_falling_size(std::vector<Slot> labels) const {
  std::array<double, max_slots> sizes{};
  std::vector<Slot> order;  // Ties go by the first row, not by the number that a part happens to have.
  for (std::size_t kind = 0; kind < labels.size(); ++kind) {
    if (sizes[labels[kind]] == 0) order.push_back(labels[kind]);
    sizes[labels[kind]] += weights_[kind];
  }
  std::ranges::stable_sort(order, std::greater(), [&](Slot slot) { return sizes[slot]; });
  Parts parts{std::move(labels), {}};
  std::array<Slot, max_slots> renamed{};
  for (const Slot slot : order) {
    renamed[slot] = static_cast<Slot>(parts.sizes.size());
    parts.sizes.push_back(sizes[slot]);
  }
  for (Slot& label : parts.labels) label = renamed[label];
  return parts;
}

std::vector<double> Consensus::overlaps(const Parts& a, const Parts& b) const {
  const std::size_t width = b.sizes.size();
  std::vector<std::uint32_t> table(a.sizes.size() * width);
  for (std::size_t kind = 0; kind < weights_.size(); ++kind)
    table[a.labels[kind] * width + b.labels[kind]] += weights_[kind];
  return {table.begin(), table.end()};
}

std::size_t Consensus::central_sample() const {
  const std::size_t count = samples_.size();
  std::vector<double> own;
  own.reserve(samples_.size());
  for (const Parts& sample : samples_) own.push_back(sum_of_n_log_n(sample.sizes));
  std::vector<double> distances(count * count);
  parallel_for(threads_, count, [&](std::size_t a, int) {
    for (std::size_t b = a + 1; b < count; ++b) {
      distances[a * count + b] = distances[b * count + a] =
          own[a] + own[b] - 2 * sum_of_n_log_n(overlaps(samples_[a], samples_[b]));
    }
  });
  std::vector<double> totals;
  for (auto row = distances.begin(); row != distances.end(); row += std::ssize(samples_))
    totals.push_back(std::accumulate(row, row + std::ssize(samples_), 0.0));
  return std::ranges::min_element(totals) - totals.begin();
}

std::vector<double> Consensus::stability_of(const Parts& parts) const {
  std::vector<double> means(parts.sizes.size());
  for (const Parts& sample : samples_) {
    const std::vector<double> table = overlaps(parts, sample);
    for (std::size_t part = 0; part < means.size(); ++part) {
      double best = 0;
      for (std::size_t k = 0; k < sample.sizes.size(); ++k)
        best = std::max(best, 2 * table[part * sample.sizes.size() + k] / (parts.sizes[part] + sample.sizes[k]));
      means[part] += best / static_cast<double>(samples_.size());
    }
  }
  return means;
}

template <class Visit>
void Consensus::for_each_membership(const Parts& parts, Visit visit) const {
  constexpr std::size_t at_once = 256;
  const std::size_t width = parts.sizes.size();
  std::vector<std::vector<double>> tables;
  tables.reserve(samples_.size());
  for (const Parts& sample : samples_) tables.push_back(overlaps(sample, parts));
  const auto count = static_cast<double>(samples_.size());
  Team(threads_).for_parts(weights_.size(), at_once, [&](std::size_t first, std::size_t kinds, int) {
    std::vector<double> together(kinds * width);
    for (std::size_t s = 0; s < samples_.size(); ++s) {
      for (std::size_t i = 0; i < kinds; ++i) {
        const double* shared = &tables[s][samples_[s].labels[first + i] * width];
        for (std::size_t part = 0; part < width; ++part) together[i * width + part] += shared[part];
      }
    }
    for (std::size_t kind = first; kind < first + kinds; ++kind) {
      const std::span<double> own = std::span(together).subspan((kind - first) * width, width);
      const auto is_alone = [&](const Parts& sample) { return sample.sizes[sample.labels[kind]] == 1; };
      for (std::size_t part = 0; part < width; ++part) {
        const double itself = part == parts.labels[kind] ? 1 : 0;
        own[part] = parts.sizes[part] > itself ? (own[part] / count - itself) / (parts.sizes[part] - itself)
                                               : static_cast<double>(std::ranges::count_if(samples_, is_alone)) / count;
      }
      visit(kind, own);
    }
  });
}

Labelling Consensus::by_row(const Parts& parts, std::span<const float> confidence,
                            std::vector<double> stability) const {
  Labelling result{{}, {}, std::move(stability)};
  for (const std::uint32_t kind : kind_of_) {
    result.labels.push_back(parts.labels[kind]);
    result.confidence.push_back(confidence[kind]);
  }
  return result;
}

Labelling Consensus::components() const {
  const Parts& central = samples_[central_sample()];
  const std::vector<double> stability = stability_of(central);
  std::vector<Slot> lasting;
  for (std::size_t part = 0; part < stability.size(); ++part) {
    if (part == 0 || lasts(central.sizes[part], static_cast<double>(kind_of_.size()), stability[part]))
      lasting.push_back(part);
  }
  std::vector<Slot> labels(weights_.size());
  for_each_membership(central, [&](std::size_t kind, std::span<const double> memberships) {
    labels[kind] = std::ranges::max(lasting, {}, [&](Slot part) { return memberships[part]; });
  });
  const Parts parts = by_falling_size(std::move(labels));
  std::vector<float> confidence(weights_.size());
  for_each_membership(parts, [&](std::size_t kind, std::span<const double> memberships) {
    confidence[kind] = static_cast<float>(memberships[parts.labels[kind]]);
  });
  return by_row(parts, confidence, stability_of(parts));
}

Labelling Consensus::joined(const Labelling& components, std::span<const Slot> parcel_of) const {
  std::vector<Slot> labels(weights_.size());
  for (std::size_t row = 0; row < kind_of_.size(); ++row) labels[kind_of_[row]] = parcel_of[components.labels[row]];
  Parts parcels{std::move(labels), std::vector<double>(std::ranges::max(parcel_of) + 1)};
  for (std::size_t kind = 0; kind < weights_.size(); ++kind) parcels.sizes[parcels.labels[kind]] += weights_[kind];
  const std::size_t width = parcels.sizes.size();
  const auto count = static_cast<double>(samples_.size());
  std::vector<double> confidence(weights_.size());
  std::vector<double> stability(width);
  for (const Parts& sample : samples_) {
    const std::vector<double> table = overlaps(sample, parcels);
    for (std::size_t kind = 0; kind < weights_.size(); ++kind) {
      const Slot cluster = sample.labels[kind];
      confidence[kind] += table[cluster * width + parcels.labels[kind]] / sample.sizes[cluster] / count;
    }
    std::vector<double> shared(width);
    std::vector<double> sizes(width);
    for (std::size_t cluster = 0; cluster < sample.sizes.size(); ++cluster) {
      const double* row = &table[cluster * width];
      const std::size_t parcel = std::max_element(row, row + width) - row;
      shared[parcel] += row[parcel];
      sizes[parcel] += sample.sizes[cluster];
    }
    for (std::size_t parcel = 0; parcel < width; ++parcel)
      stability[parcel] += 2 * shared[parcel] / (sizes[parcel] + parcels.sizes[parcel]) / count;
  }
  return by_row(parcels, std::vector<float>(confidence.begin(), confidence.end()), std::move(stability));
}

}  // namespace metavox
