#pragma once

#include <mutex>
#include <set>

#include "host/errors.hpp"
#include "host/model/image.hpp"
#include "io/results/result.hpp"

namespace metavox {

namespace hdf5 {
class Reader;
}

/// A result folder, as figures read it. Any thread may use it.
class StoredResult {
 public:
  explicit StoredResult(const Path& folder);

  /// One that is being written and has no run.json yet. Its maps are read from `result`, which must outlive this.
  StoredResult(const Path& folder, const Result& result, int threads);

  [[nodiscard]] bool has_file(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;

  /// The names of the TSV files without their ending, and the columns of one.
  [[nodiscard]] std::vector<std::string> tables() const;
  [[nodiscard]] std::vector<std::string> columns(const std::string& table) const;

  /// Columns of result.h5, as "table/column". One that is not there is empty.
  [[nodiscard]] std::size_t length(const std::string& path) const;
  [[nodiscard]] bool is_text(const std::string& path) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& path, std::size_t most = SIZE_MAX) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& path, std::size_t most = SIZE_MAX) const;

  /// The columns PREFIXx, PREFIXy and PREFIXz.
  [[nodiscard]] std::vector<Vec3> places(const std::string& prefix, std::size_t most = SIZE_MAX) const;

  /// The number of volumes in NAME.nii.gz, or 0; and previews of the first few.
  [[nodiscard]] std::size_t count_maps(const std::string& name) const;
  [[nodiscard]] std::vector<Image> maps(const std::string& name, std::size_t count, std::size_t most_voxels) const;

  /// A report is passed around, and the absolute paths of its inputs are not the readers' business. `texts` uses it.
  [[nodiscard]] std::string without_folders(std::string text) const;

  /// A value of run.json, such as "/options/alpha".
  template <class T>
  [[nodiscard]] T value(const std::string& pointer, T otherwise) const {
    const Json::json_pointer at(pointer);
    return record.contains(at) && !record.at(at).is_null() ? record.at(at).get<T>() : std::move(otherwise);
  }

  Json record;

 private:
  void open();
  [[nodiscard]] const std::vector<Volume>* in_memory(const std::string& name) const;

  Path folder_;
  std::set<std::string, std::greater<>> input_folders_;  ///< A folder comes before those that hold it.
  const Result* result_ = nullptr;
  int threads_ = 1;
  std::shared_ptr<const hdf5::Reader> file_;
  mutable std::recursive_mutex mutex_;
};

/// Returns use(the result in a folder), and blames the folder if its parts do not fit together.
template <class Use>
auto from_result(const Path& folder, Use use) {
  try {
    return use(StoredResult(folder));
  } catch (const std::logic_error&) {
    throw InputError("{}: its tables have been changed or damaged", folder.string());
  } catch (const Json::exception&) {
    throw InputError("{}: its run.json has been changed or damaged", folder.string());
  }
}

}  // namespace metavox
