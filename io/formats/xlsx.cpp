#include "io/formats/xlsx.hpp"

#include <map>
#include <pugixml.hpp>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

constexpr std::size_t max_part_bytes = std::size_t{1} << 29;  // A full sheet of a million rows fits.
constexpr std::size_t max_columns = 1024;

/// Programs differ in the namespace prefixes that they write.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

template <class Visit>
void for_each_child(pugi::xml_node parent, std::string_view name, Visit visit) {
  for (const pugi::xml_node node : parent) {
    if (local_name(node.name()) == name) visit(node);
  }
}

pugi::xml_node child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node node) { return local_name(node.name()) == name; });
}

class XmlPart {
 public:
  XmlPart(const ZipArchive& archive, const std::string& member) : text_(archive.read(member, max_part_bytes)) {
    const auto result =
        document_.load_buffer_inplace(text_.data(), text_.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!result) throw InputError("{}: {} is damaged: {}", archive.name(), member, result.description());
  }

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }

 private:
  std::string text_;
  pugi::xml_document document_;
};

/// Plain text, or runs of formatted text.
std::string string_in(pugi::xml_node item) {
  std::string text = child(item, "t").child_value();
  for_each_child(item, "r", [&](pugi::xml_node run) { text += child(run, "t").child_value(); });
  return std::string(trim(text));
}

/// "C7" is column 2.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c >= 'A' && c <= 'Z') column = 26 * column + (c - 'A' + 1);
  }
  return column - 1;
}

/// Gives a cell that is merged over several rows to each of them.
class MergedCells {
 public:
  explicit MergedCells(pugi::xml_node sheet) {
    const auto row_of = [](std::string_view reference) {
      const std::string_view digits =
          reference.substr(std::min(reference.find_first_of("123456789"), reference.size()));
      return static_cast<std::uint32_t>(whole_number(parse_number(digits), 1, 1 << 30).value_or(0));
    };
    for_each_child(child(sheet, "mergeCells"), "mergeCell", [&](pugi::xml_node range) {
      const std::vector<std::string_view> corners = split(range.attribute("ref").value(), ":");
      if (corners.size() == 2) last_rows_[{row_of(corners[0]), column_of(corners[0])}] = row_of(corners[1]);
    });
  }

  /// Rows must come in order.
  std::vector<std::string_view> filled(std::uint32_t row, const std::vector<std::string>& texts) {
    std::erase_if(open_, [&](const auto& entry) { return entry.second.last_row < row; });
    for (auto at = last_rows_.lower_bound({row, 0}); at != last_rows_.end() && at->first.first == row; ++at) {
      if (const std::size_t column = at->first.second; column < texts.size())
        open_[column] = {at->second, texts[column]};
    }
    std::vector<std::string_view> cells(texts.begin(), texts.end());
    if (cells.empty()) return cells;
    for (const auto& [column, range] : open_) {
      cells.resize(std::max(cells.size(), column + 1));
      cells[column] = range.text;
    }
    return cells;
  }

 private:
  struct Range {
    std::uint32_t last_row;
    std::string text;
  };

  std::map<std::pair<std::uint32_t, std::size_t>, std::uint32_t> last_rows_;  ///< By first row and column.
  std::map<std::size_t, Range> open_;                                         ///< By column.
};

}  // namespace

Workbook::Workbook(std::string_view bytes, std::string name) : archive_(bytes, std::move(name)) {
  if (!archive_.find("xl/workbook.xml", max_part_bytes)) {
    throw InputError("{}: is a zip archive, but not an xlsx workbook; unpack it, or save it as xlsx or CSV",
                     archive_.name());
  }
  std::map<std::string, std::string> worksheets;
  std::string strings;
  for_each_child(XmlPart(archive_, "xl/_rels/workbook.xml.rels").root(), "Relationship", [&](pugi::xml_node link) {
    const std::string target = link.attribute("Target").value();
    const std::string member = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string_view type = link.attribute("Type").value();
    if (type.ends_with("/worksheet")) worksheets[link.attribute("Id").value()] = member;
    if (type.ends_with("/sharedStrings")) strings = member;
  });
  if (!strings.empty()) {
    for_each_child(XmlPart(archive_, strings).root(), "si",
                   [&](pugi::xml_node item) { shared_strings_.push_back(string_in(item)); });
  }
  for_each_child(child(XmlPart(archive_, "xl/workbook.xml").root(), "sheets"), "sheet", [&](pugi::xml_node sheet) {
    const auto id =
        sheet.find_attribute([](pugi::xml_attribute attribute) { return local_name(attribute.name()) == "id"; });
    const auto worksheet = worksheets.extract(id.value());
    if (!worksheet.empty()) sheets_.push_back({sheet.attribute("name").value(), worksheet.mapped()});
  });
}

void Workbook::for_each_row(const Sheet& sheet, const RowVisitor& visit) const {
  const XmlPart part(archive_, sheet.member);
  MergedCells merged(part.root());
  std::uint32_t line = 0;
  const auto text_of = [&](pugi::xml_node cell) -> std::string {
    const std::string_view type = cell.attribute("t").value();
    const std::string_view value = trim(child(cell, "v").child_value());
    if (type == "inlineStr") return string_in(child(cell, "is"));
    // A formula that was never calculated must not pass for an empty cell.
    if (value.empty())
      return type != "str" && !child(cell, "f").empty() ? std::string("=") + child(cell, "f").child_value() : "";
    if (type == "b") return value == "0" ? "false" : "true";
    if (type != "s") return std::string(value);
    const auto index = whole_number(parse_number(value), 0, static_cast<int>(shared_strings_.size()) - 1);
    if (!index) throw InputError("{}:{}: a cell refers to text that the workbook lacks", archive_.name(), line);
    return shared_strings_[*index];
  };
  for_each_child(child(part.root(), "sheetData"), "row", [&](pugi::xml_node row) {
    line = row.attribute("r").as_uint(line + 1);
    std::vector<std::string> texts;
    std::size_t next = 0;
    for_each_child(row, "c", [&](pugi::xml_node cell) {
      const std::size_t column = cell.attribute("r").empty() ? next : column_of(cell.attribute("r").value());
      next = column + 1;
      std::string text = text_of(cell);
      if (text.empty()) return;
      if (column >= max_columns)
        throw InputError("{}:{}: the row has more than {} columns", archive_.name(), line, max_columns);
      texts.resize(std::max(texts.size(), next));
      texts[column] = std::move(text);
    });
    visit(line, merged.filled(line, texts));
  });
}

}  // namespace metavox
