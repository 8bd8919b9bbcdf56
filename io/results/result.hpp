#pragma once

#include <string>

#include <vector>

#include "host/model/foci_set.hpp"
#include "host/model/mask.hpp"
#include "host/model/volume.hpp"
#include "host/resources.hpp"
#include "io/formats/json.hpp"
#include "io/formats/staging.hpp"
#include "io/formats/table.hpp"

namespace metavox {

namespace hdf5 {
class Writer;
}

inline constexpr const char* result_format = "metavox result";
inline constexpr int result_format_version = 1;

/// All that a method puts in its folder. Volumes may refer to the method's result, which must outlive this.
struct Result {
  template <class T>
  using Named = std::vector<std::pair<std::string, T>>;

  /// From a function of a voxel's number.
  template <class Value>
  void add(std::string name, Volume::Meaning meaning, Value value) {
    volumes.emplace_back(std::move(name), std::vector{Volume::of(meaning, std::move(value))});
  }

  const Mask* mask = nullptr;          ///< That of the volumes
  Named<std::vector<Volume>> volumes;  ///< NAME.nii.gz, of four dimensions if there are several
  Named<Table> tables;                 ///< NAME.tsv, and the group /NAME of result.h5
  Named<Table> arrays;                 ///< Only in result.h5
  std::string methods;                 ///< methods.txt, if there is any
  Named<std::string> files;            ///< Any others, with their bytes
  bool has_report = true;              ///< report.html
  Json record;                         ///< run.json
};

/// Adds experiments to result.h5 as /groups/N/name and /groups/N/foci, for figures.
void add_foci(Result& result, const FociSet& experiments, const std::string& group = "");

/// Makes a result. It may first write what is too large for memory straight into result.h5.
using MakeResult = std::function<Result(hdf5::Writer& file)>;

}  // namespace metavox
