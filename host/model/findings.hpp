#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace metavox {

/// Something about a place in the input that the user should know.
struct Finding {
  enum class Kind {
    error,
    repeated_focus,
    empty_experiment,
    duplicate_experiment,
    outside_mask,
    unknown_space,
    other_sign,
    skipped_row,
  };

  /// "file:12", or the file and the experiment where there are no lines.
  [[nodiscard]] std::string place() const;
  [[nodiscard]] std::string_view kind_name() const;

  Kind kind;
  std::string file;
  std::uint32_t line = 0;
  std::string experiment;
  std::string message;
};

/// Collects findings, so that all of a file's faults are reported at once.
class Findings {
 public:
  /// With more errors than this, the file is not what it was taken for, and reading stops.
  static constexpr std::size_t max_errors = 200;

  /// Beyond `kept_each`, findings of one kind in one file are only counted. Errors are all kept.
  explicit Findings(std::size_t kept_each = 10) : kept_each_(kept_each) {}

  void add(Finding finding);
  void add_all(const Findings& others);
  void error(const std::string& file, std::uint32_t line, std::string message);

  /// A remark about the input as a whole.
  void remark(std::string text);

  [[nodiscard]] std::size_t kept_each() const { return kept_each_; }
  [[nodiscard]] std::size_t count(Finding::Kind kind) const;
  [[nodiscard]] const std::vector<Finding>& kept() const { return kept_; }

  /// By file and line.
  [[nodiscard]] std::vector<Finding> errors() const;
  void throw_errors() const;

  /// The remarks, then a sentence for each kind of finding in each file.
  [[nodiscard]] std::vector<std::string> notes() const;

  std::size_t faulty_rows = 0;  ///< Rows that were meant as foci, but have errors.

 private:
  std::size_t kept_each_;
  std::vector<Finding> kept_, errors_;
  std::map<std::pair<Finding::Kind, std::string>, std::size_t> counts_;
  std::vector<std::string> remarks_;
};

}  // namespace metavox
