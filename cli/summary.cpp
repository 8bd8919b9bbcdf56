#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/strings.hpp"

namespace metavox {

std::string describe(const FociSet& experiments) {
  return fmt::format("{} with {}", count_of(experiments.size(), "experiment"),
                     count_of(count_foci(experiments), "focus", "foci"));
}

std::string describe(const Mask& mask) {
  return fmt::format("{} of {:g} mm", count_of(mask.size(), "voxel"), fmt::join(mask.grid().spacing(), " x "));
}

std::string describe(const NullRun& run, std::size_t permutations) {
  return fmt::format("{} in {:.2f} s on {} ({}): {}\n", count_of(permutations, "permutation"), run.seconds,
                     run.device.name, run.device.description, run.device.reason);
}

std::string describe(const Survivors& survivors, const std::string& level, const Layout& layout,
                     const VoxelValue& stat) {
  constexpr std::size_t max_shown = 10;
  constexpr std::array<std::string_view, 4> headings{"p (FWE)", "p (FDR)", "p", ""};
  const std::string_view heading = headings.at(static_cast<std::size_t>(survivors.control));
  const bool has_negative =
      std::ranges::any_of(survivors.clusters, [](const Cluster& cluster) { return cluster.sign < 0; });
  std::string text = fmt::format("{} {}\n", count_of(survivors.clusters.size(), "cluster"), level);
  if (!survivors.clusters.empty())
    text += fmt::format("  cluster        mm3 {:>10}       x       y       z       peak\n", heading);
  for (std::size_t i = 0; i < std::min(survivors.clusters.size(), max_shown); ++i) {
    const Cluster& cluster = survivors.clusters[i];
    const Peak& peak = cluster.peaks[0];
    const std::string_view direction = cluster.sign < 0 ? "b>a  " : has_negative ? "a>b  " : "";
    text += fmt::format("  {:7} {:10.6g} {:>10} {:7.1f} {:10.4g}  {}{}\n", i + 1,
                        cluster.voxels * layout.mask.grid().voxel_volume(),
                        heading.empty() ? "" : fmt::format("{:.2g}", cluster.p), fmt::join(peak.mm, " "),
                        stat(peak.voxel), direction, printable(layout.label_at(peak.mm)));
  }
  return text + (survivors.clusters.size() > max_shown ? "  The rest are in clusters.tsv.\n" : "");
}

std::string describe(const Inference& inference, const Layout& layout, const VoxelValue& stat) {
  constexpr std::array<std::string_view, 6> levels{
      "cluster-size FWE", "cluster-mass FWE", "voxel-level FWE", "TFCE FWE", "FDR", "dependent FDR"};
  const InferenceOptions& options = layout.options;
  const std::string level =
      fmt::format("at {} p < {}", levels.at(static_cast<std::size_t>(options.correction)), options.alpha);
  return (inference.sides.empty() ? "" : describe(inference.run, options.permutations)) +
         (inference.survivors ? describe(*inference.survivors, level, layout, stat) : "");
}

std::string describe(const Table& table, const std::vector<std::string_view>& names) {
  constexpr std::size_t max_shown = 10;
  std::vector<std::string> lines;
  for (const std::string_view name : names) {
    std::vector<std::string> cells{std::string(name)};
    const auto add_cells = [&]<class T>(const std::vector<T>& all) {
      for (const T& value : std::span(all).first(std::min(all.size(), max_shown))) {
        if constexpr (std::is_same_v<T, std::string>) {
          cells.push_back(printable(value));
        } else {
          cells.push_back(fmt::format("{:.{}g}", static_cast<double>(value), std::abs(value) < 1000 ? 3 : 9));
        }
      }
    };
    const auto& values = std::ranges::find(table.columns, name, &Table::Column::name)->values;
    std::visit(add_cells, values);
    const bool is_text = std::holds_alternative<std::vector<std::string>>(values);
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    lines.resize(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i)
      lines[i] += fmt::format(fmt::runtime(is_text ? "  {:<{}}" : "  {:>{}}"), cells[i], width);
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return join(lines, "\n") + "\n";
}

}  // namespace metavox
