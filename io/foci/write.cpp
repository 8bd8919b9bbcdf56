#include "io/foci/write.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/corpus.hpp"
#include "io/foci/nimads.hpp"
#include "io/foci/sleuth.hpp"
#include "io/foci/table.hpp"

namespace metavox {

FociFormat format_for(const Path& path, std::optional<FociFormat> given) {
  if (given) return *given;
  constexpr std::array<std::string_view, 5> extensions{".txt", ".tsv", ".csv", ".json", ".h5"};
  const auto* found = std::ranges::find(extensions, lower(path.extension().string()));
  if (found == extensions.end())
    throw InputError("{}: end the name in .txt, .tsv, .csv, .json or .h5, or give --format", path.string());
  return static_cast<FociFormat>(found - extensions.begin());
}

std::string literature_bytes(const Literature& literature, FociFormat format, int threads) {
  if (format == FociFormat::corpus) return corpus_bytes(literature, threads);
  if (format == FociFormat::nimads) return nimads_text(literature);
  if (format != FociFormat::sleuth) return table_text(literature, format == FociFormat::csv ? ',' : '\t');
  const auto first = std::ranges::find_if(literature.experiments,
                                          [](const Experiment& experiment) { return !experiment.foci.empty(); });
  return sleuth_text(literature, first->foci[0].space);
}

}  // namespace metavox
