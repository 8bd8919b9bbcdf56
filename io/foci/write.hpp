#pragma once

#include <optional>

#include "host/model/source.hpp"
#include "io/formats/files.hpp"

namespace metavox {

enum class FociFormat { sleuth, tsv, csv, nimads, corpus };

/// The one given, or else that of the path's extension.
FociFormat format_for(const Path& path, std::optional<FociFormat> given);

/// For Sleuth text, all foci must be in one space.
std::string literature_bytes(const Literature& literature, FociFormat format, int threads);

}  // namespace metavox
