#pragma once

#include <cstring>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace metavox {

/// Named arrays of plain values: a piece of work as it is saved, or sent to another rank.
struct WorkRecord {
  template <class T>
  void put(const std::string& name, std::span<const T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    fields[name].assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }

  /// With only these, as "values".
  static WorkRecord of(const std::vector<double>& values) {
    WorkRecord record;
    record.put<double>("values", values);
    return record;
  }

  template <class T>
  [[nodiscard]] std::vector<T> get(const std::string& name) const {
    const auto field = fields.find(name);
    require(field != fields.end() && field->second.size() % sizeof(T) == 0);
    std::vector<T> values(field->second.size() / sizeof(T));
    if (!values.empty()) std::memcpy(static_cast<void*>(values.data()), field->second.data(), field->second.size());
    return values;
  }

  /// For what a sound record of this run always is.
  static void require(bool holds) {
    if (!holds) throw std::runtime_error("a checkpoint does not fit this run; start again with --force");
  }

  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::string packed() const;
  static WorkRecord unpacked(std::string_view bytes);

  std::map<std::string, std::string> fields;
};

}  // namespace metavox
