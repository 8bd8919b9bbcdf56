#pragma once

#include <vector>

#include "io/formats/delimited.hpp"
#include "io/formats/zip.hpp"

namespace metavox {

/// An Excel workbook, read as the text of its cells.
class Workbook {
 public:
  struct Sheet {
    std::string name, member;
  };

  Workbook(std::string_view bytes, std::string name);

  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }

  /// Visits the rows that the sheet stores, with their row numbers as lines.
  void for_each_row(const Sheet& sheet, const RowVisitor& visit) const;

 private:
  ZipArchive archive_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> shared_strings_;
};

}  // namespace metavox
