#pragma once
// The reference values from R's ks and mclust.

#include <map>

#include "host/density/sample.hpp"
#include "host/model/region.hpp"
#include "io/formats/delimited.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {

struct Record : std::map<std::string, std::string> {
  [[nodiscard]] double number(const std::string& key) const { return std::strtod(at(key).c_str(), nullptr); }
  [[nodiscard]] Vec3 place() const { return {number("x"), number("y"), number("z")}; }

  /// From the columns hxx ... hzz, or others with that prefix.
  [[nodiscard]] Matrix3 matrix(const std::string& prefix = "h") const {
    std::array<double, 6> upper{};
    for (int i = 0; const char* name : {"xx", "xy", "xz", "yy", "yz", "zz"}) upper.at(i++) = number(prefix + name);
    return symmetric(upper);
  }
};

inline std::vector<Record> records_of(const Path& path) {
  std::vector<std::string> header;
  std::vector<Record> records;
  for_each_row(text_of(path), '\t', path, [&](std::uint32_t line, Cells cells) {
    if (line == 1) return header.assign(cells.begin(), cells.end());
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) record[header[i]] = cells[i];
  });
  return records;
}

class WithDensityData : public WithPublicData {
 protected:
  static std::vector<Record> reference(const std::string& name) {
    return records_of(shared("reference/density/" + name + ".tsv"));
  }

  static FociSet group(const std::string& set, const std::string& name) {
    FociSet experiments;
    for (const Record& row : reference(set == "real" ? "real_points" : "sim_points")) {
      if (row.at("group") != name || (set != "real" && row.at("set") != set)) continue;
      const std::string study = set == "real" ? row.at("study") : "";
      if (experiments.empty() || study.empty() || experiments.back().study != study)
        experiments.push_back({study, 20, {}, study});
      experiments.back().foci.push_back(row.place());
    }
    return experiments;
  }

  static Matrix3 bandwidth(const std::string& set, const std::string& name, const std::string& selector) {
    for (const Record& row : reference("bandwidths")) {
      if (row.at("set") == set && row.at("group") == name && row.at("selector") == selector) return row.matrix();
    }
    throw std::runtime_error("no such bandwidth");
  }

  static Mask grid(const std::string& set, double spacing = 1) {
    return (set == "real" ? Box{{-74, 2, -34}, {-14, 58, 20}} : Box{{-75, -25, -35}, {-15, 60, 40}})
        .mask(spacing, Space::mni);
  }
};

}  // namespace metavox::test
