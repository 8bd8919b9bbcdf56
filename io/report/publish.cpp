#include "io/report/publish.hpp"

#include "io/formats/hdf5_writer.hpp"
#include "io/formats/nifti.hpp"
#include "io/report/report.hpp"

namespace metavox {
namespace {

template <class T>
void write_column(hdf5::Writer& file, const std::string& path, const std::vector<T>& values) {
  file.write<T>(path, values);
}

void write_column(hdf5::Writer& file, const std::string& path, const std::vector<std::string>& values) {
  hdf5::Texts(values).write(file, path, true);
}

void write_tables(hdf5::Writer& file, const Result& result) {
  for (const auto* tables : {&result.tables, &result.arrays}) {
    for (const auto& named : *tables) {
      for (const Table::Column& column : named.second.columns) {
        std::visit([&](const auto& values) { write_column(file, named.first + "/" + column.name, values); },
                   column.values);
      }
    }
  }
}

}  // namespace

std::string write_result(const Destination& folder, const MakeResult& make, const Stopwatch& since_start, int threads) {
  std::string note;
  folder.publish([&](const Path& staged) {
    hdf5::Writer file(staged / "result.h5", result_format, result_format_version, threads);
    Result result = make(file);
    const auto listed = [&](const std::string& name) {
      result.record["files"].push_back(name);
      return staged / name;
    };
    for (const auto& [name, volume] : result.volumes)
      write_volumes(listed(name + ".nii.gz"), *result.mask, volume, threads);
    for (const auto& [name, table] : result.tables) write_file(listed(name + ".tsv"), tsv_text(table));
    if (!result.methods.empty()) write_file(listed("methods.txt"), result.methods);
    for (const auto& [name, bytes] : result.files) write_file(listed(name), bytes);
    write_tables(file, result);
    std::move(file).finish();
    listed("result.h5");
    if (result.has_report) {
      const Stopwatch watch;
      std::string page;
      try {
        page = report_html(StoredResult(staged, result, threads), threads);
      } catch (const std::exception& error) {
        result.record["notes"].push_back(note = std::string("the report could not be made: ") + error.what());
      }
      if (note.empty()) write_file(listed(report_name), page);
      result.record["seconds"]["report"] = watch.seconds();
    }
    const Path record = listed("run.json");
    result.record["seconds"]["total"] = since_start.seconds();
    write_file(record, json_text(result.record));
  });
  return note;
}

}  // namespace metavox
