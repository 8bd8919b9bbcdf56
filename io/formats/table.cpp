#include "io/formats/table.hpp"

#include <array>
#include <charconv>
#include <numeric>

#include "io/formats/delimited.hpp"

namespace metavox {

Table::Column numbering(std::string name, std::size_t rows) {
  std::vector<std::int64_t> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 1);
  return {std::move(name), std::move(numbers)};
}

std::string tsv_text(const Table& table) {
  std::string text;
  std::array<char, 32> digits{};
  const auto append_row = [&](const auto& append_cell) {
    for (const Table::Column& own : table.columns) {
      append_cell(own);
      text += &own == &table.columns.back() ? '\n' : '\t';
    }
  };
  const auto append = [&]<class T>(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      append_text_cell(text, value, '\t');
    } else if constexpr (std::is_integral_v<T>) {
      text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    } else {
      text.append(digits.data(),
                  std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, table.digits).ptr);
    }
  };
  append_row([&](const Table::Column& own) { append(own.name); });
  const std::size_t rows = std::visit([](const auto& values) { return values.size(); }, table.columns[0].values);
  for (std::size_t row = 0; row < rows; ++row) {
    append_row(
        [&](const Table::Column& own) { std::visit([&](const auto& values) { append(values[row]); }, own.values); });
  }
  return text;
}

}  // namespace metavox
