#include "io/results/term_result.hpp"

#include <numbers>

#include "io/formats/borrowed_fields.hpp"
#include "io/formats/stored_grid.hpp"

namespace metavox {
namespace {

/// The columns that every ranking of terms starts with. term_of(row) is an index of `terms`.
template <class Rows, class TermOf>
Table ranking(std::span<const Term> terms, const Rows& rows, TermOf term_of) {
  const auto term = [&](const auto& row) -> const Term& { return terms[std::invoke(term_of, row)]; };
  return {{numbering("rank", rows.size()),
           column<std::string>("term", rows, [&](const auto& row) { return term(row).name; }),
           column<std::int64_t>("experiments", rows, [&](const auto& row) { return term(row).members.size(); })}};
}

double minus_log10(double log_p) { return 0 - log_p / std::numbers::ln10; }

}  // namespace

TermMapWriter::TermMapWriter(hdf5::Writer& file, const TermCounts& counts, std::size_t terms, const Mask& mask)
    : file_(file),
      active_(file.start_matrix<std::uint32_t>("maps/active", terms, mask.size())),
      z_(file.start_matrix<float>("maps/z", terms, mask.size())),
      significant_(file.start_matrix<std::uint8_t>("maps/significant", terms, mask.size())) {
  file.write<std::uint32_t>("maps/all_active", counts.active());
  write_grid(file, mask);
}

void TermMapWriter::pack(const TermMaps& maps, WorkRecord& record) {
  const Stopwatch watch;
  // Adding this rounds to 1/1024, which halves the file.
  constexpr float shifter = 0x1.8p13F;
  rounded_.resize(maps.z.size());
  std::ranges::transform(maps.z, rounded_.begin(), [](float z) { return (z + shifter) - shifter; });
  const auto add = [&](const char* name, hid_t matrix, auto values) {
    const std::size_t first = maps.first * hdf5::Writer::chunks_of_row(matrix);
    std::vector<std::string> chunks =
        file_.chunks_of(matrix, {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    for (std::size_t i = 0; i < chunks.size(); ++i)
      record.fields[name + std::to_string(first + i)] = std::move(chunks[i]);
  };
  add("active", active_, maps.active);
  add("z", z_, std::span(rounded_));
  add("significant", significant_, maps.significant);
  seconds_ += watch.seconds();
}

void TermMapWriter::write(std::size_t first_term, WorkRecord& record) {
  const Stopwatch watch;
  for (const auto& [name, matrix] :
       {std::pair<std::string, hid_t>("active", active_), {"z", z_}, {"significant", significant_}}) {
    std::vector<std::string> chunks;
    while (auto field = record.fields.extract(name + std::to_string(chunks.size())))
      chunks.push_back(std::move(field.mapped()));
    const std::vector<std::size_t> offsets = file_.write_chunks(matrix, first_term, chunks);
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const std::string field = name + std::to_string(i);
      offsets[i] > 0 ? borrow_field(record, field, chunks[i], file_.path(), offsets[i])
                     : void(record.fields[field] = std::move(chunks[i]));
    }
  }
  seconds_ += watch.seconds();
}

Table term_table(std::span<const Term> terms, const std::vector<TermSummary>& summaries,
                 std::span<const std::uint32_t> order, const FociSet& experiments, bool resampled,
                 const Layout& layout) {
  Table table = ranking(terms, order, std::identity());
  const auto add = [&](const char* name, auto get) {
    table.columns.push_back(column<decltype(get(0))>(name, order, get));
  };
  const auto peak = [&](std::uint32_t i) { return layout.mask.grid().centre(layout.mask.voxel(summaries[i].peak)); };
  add("mean_foci", [&](std::uint32_t i) {
    std::size_t foci = 0;
    for (const std::uint32_t member : terms[i].members) foci += experiments[member].foci.size();
    return static_cast<double>(foci) / static_cast<double>(terms[i].members.size());
  });
  add("volume_mm3",
      [&](std::uint32_t i) { return static_cast<double>(summaries[i].voxels) * layout.mask.grid().voxel_volume(); });
  add(resampled ? "logp_fwe" : "logp_fdr", [&](std::uint32_t i) { return minus_log10(summaries[i].log_p); });
  add("threshold", [&](std::uint32_t i) { return summaries[i].threshold; });
  add_places(table, "", order, peak);
  add("z_value", [&](std::uint32_t i) { return summaries[i].peak_z; });
  add("label", [&](std::uint32_t i) { return layout.label_at(peak(i)); });
  add("row", [](std::uint32_t i) { return std::int64_t{i}; });
  return table;
}

Table decoding_table(std::span<const Term> terms, const std::vector<RegionTerm>& rows, double prior) {
  Table table = ranking(terms, rows, &RegionTerm::term);
  const auto add = [&](const char* name, auto get) { table.columns.push_back(column<double>(name, rows, get)); };
  table.columns.push_back(
      column<std::int64_t>("in_region", rows, [](const RegionTerm& row) { return row.table.both; }));
  add("p_region_given_term", [](const RegionTerm& row) { return row.table.active_if_chosen(); });
  add("p_term_given_region", [&](const RegionTerm& row) { return row.table.chosen_if_active(prior); });
  add("z_value", [](const RegionTerm& row) { return row.table.z(); });
  add("logp", [](const RegionTerm& row) { return minus_log10(row.log_p); });
  add("logp_fdr", [](const RegionTerm& row) { return minus_log10(row.fdr_log_p); });
  return table;
}

Table decoding_table(std::span<const Term> terms, const std::vector<MapTerm>& rows) {
  Table table = ranking(terms, rows, &MapTerm::term);
  table.columns.push_back(column<double>("r", rows, &MapTerm::r));
  return table;
}

}  // namespace metavox
