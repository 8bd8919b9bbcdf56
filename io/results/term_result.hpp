#pragma once
// The files of mass meta-analysis and of decoding.

#include "host/cluster/record.hpp"
#include "host/meta/decoding.hpp"
#include "host/meta/term_maps.hpp"
#include "io/formats/hdf5_writer.hpp"
#include "io/results/cluster_tables.hpp"

namespace metavox {

/// Writes the terms' maps under /maps as they come.
class TermMapWriter {
 public:
  TermMapWriter(hdf5::Writer& file, const TermCounts& counts, std::size_t terms, const Mask& mask);

  /// Adds the compressed maps to their batch's record. `maps.first` counts within that batch.
  void pack(const TermMaps& maps, WorkRecord& record);

  /// Moves a batch's maps from its record to the file, from which the record then borrows them.
  void write(std::size_t first_term, WorkRecord& record);

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  hdf5::Writer& file_;
  hdf5::Handle active_, z_, significant_;
  std::vector<float> rounded_;
  double seconds_ = 0;
};

/// A row for each term, in the given order.
Table term_table(std::span<const Term> terms, const std::vector<TermSummary>& summaries,
                 std::span<const std::uint32_t> order, const FociSet& experiments, bool resampled,
                 const Layout& layout);

Table decoding_table(std::span<const Term> terms, const std::vector<RegionTerm>& rows, double prior);
Table decoding_table(std::span<const Term> terms, const std::vector<MapTerm>& rows);

}  // namespace metavox
