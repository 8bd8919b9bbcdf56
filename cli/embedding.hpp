#pragma once
// What libmetavox.so exports for the Python module, which is built with it. It is no stable interface.

#include <memory>
#include <span>

#include "cli/command.hpp"
#include "cli/failure.hpp"
#include "io/formats/array_view.hpp"
#include "io/formats/table.hpp"

#pragma GCC visibility push(default)

namespace metavox::embedding {

using Path = std::filesystem::path;

const std::vector<Command>& registry();
std::string version();

/// A command on a thread of its own, so that the caller's stays free for signals and for showing progress.
class Run {
 public:
  /// `arrays` stand in for the inputs of their names, and must outlive this.
  Run(const std::string& command, Arguments::Typed typed, std::map<std::string, ArrayView> arrays, bool draws_bar);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// Whether it has ended.
  bool wait(double seconds);

  /// It stops at its next report of progress, as after an interrupt.
  void cancel();

  /// What it has written to standard error since the last call.
  std::string take_progress();

  /// What it has printed. Once it has ended; throws what it threw.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Copies a result to a new folder, whole or not at all.
void copy_result(const Path& from, const Path& to, bool replace);

/// NaN becomes an empty cell.
void write_table(const Path& path, Table table);

/// Fills `bytes` with the content of a gzipped file, after its first few.
void unpack(const Path& path, std::size_t skipped, std::span<char> bytes);

/// The paths of an HDF5 file's datasets, and some rows of one.
std::vector<std::string> datasets_in(const Path& path);

struct Dataset {
  std::string bytes;
  std::string type;  ///< As NumPy writes it, such as "f8".
  std::vector<std::size_t> shape;
};
Dataset read_dataset(const Path& path, const std::string& name, std::size_t first_row, std::size_t most_rows);

}  // namespace metavox::embedding

#pragma GCC visibility pop
