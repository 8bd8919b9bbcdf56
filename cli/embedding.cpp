#include "cli/embedding.hpp"

#include <fmt/format.h>

#include <future>
#include <sstream>

#include "cli/job_file.hpp"
#include "cli/progress.hpp"
#include "cli/session.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/report/stored_result.hpp"

namespace metavox::embedding {

const std::vector<Command>& registry() { return commands(); }

std::string version() { return METAVOX_VERSION; }

struct Run::State {
  std::atomic<bool> is_cancelled = false;
  std::mutex mutex;
  std::ostringstream err;
  std::future<std::string> out;  ///< Last, since it waits for the thread, which uses the others.
};

Run::Run(const std::string& command, Arguments::Typed typed, std::map<std::string, ArrayView> arrays, bool draws_bar)
    : state_(std::make_unique<State>()) {
  const auto work = [&state = *state_, &own = command_named(command), typed = std::move(typed),
                     arrays = std::move(arrays), draws_bar] {
    Session session{.arrays = arrays};
    std::ostringstream out;
    std::ostringstream fresh;
    ProgressDisplay display(fresh, draws_bar);
    const Stopwatch clock;
    const auto progress = [&](std::string_view task, std::size_t done, std::size_t total) {
      if (state.is_cancelled) throw std::runtime_error("interrupted");
      display.update(task, done, total, clock.seconds());
      if (fresh.view().empty()) return;
      const std::scoped_lock lock(state.mutex);
      state.err << std::exchange(fresh, {}).view();
    };
    execute(own, {own.name, Arguments(own.options, typed), out, progress, session, clock});
    return std::move(out).str();
  };
  state_->out = std::async(std::launch::async, work);
}

Run::~Run() { cancel(); }

bool Run::wait(double seconds) {
  return !state_->out.valid() ||
         state_->out.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
}

void Run::cancel() { state_->is_cancelled = true; }

std::string Run::take_progress() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->err, {}).str();
}

std::string Run::finish() { return state_->out.get(); }

void copy_result(const Path& from, const Path& to, bool replace) {
  const StoredResult result(from);
  Destination(to, Destination::Kind::folder, replace, std::array{from}).publish([&](const Path& staged) {
    for (const Path& file : files_in(from)) {
      if (!result.has_file(file.filename())) continue;
      const Path copy = staged / file.filename();
      file.filename() == "job.toml" ? write_file(copy, moved_job_text(file, to))
                                    : void(std::filesystem::copy_file(file, copy));
    }
  });
}

void write_table(const Path& path, Table table) {
  for (Table::Column& own : table.columns) {
    const auto* numbers = std::get_if<std::vector<double>>(&own.values);
    if (numbers != nullptr && std::ranges::any_of(*numbers, [](double value) { return std::isnan(value); }))
      own = column<std::string>(own.name, *numbers,
                                [](double value) { return std::isnan(value) ? "" : fmt::to_string(value); });
  }
  write_file(path, tsv_text(table));
}

void unpack(const Path& path, std::size_t skipped, std::span<char> bytes) {
  Unpacker file(open_for_reading(path), path.string());
  std::string start(skipped, '\0');
  if (file.read(start) + file.read(bytes) < skipped + bytes.size()) throw InputError("{}: is truncated", path.string());
}

std::vector<std::string> datasets_in(const Path& path) {
  return hdf5::as_input(path, [&] {
    const hdf5::Reader file(path);
    std::vector<std::string> names = file.contents();
    std::erase_if(names, [&](const std::string& name) { return file.is_group(name); });
    return names;
  });
}

Dataset read_dataset(const Path& path, const std::string& name, std::size_t first_row, std::size_t most_rows) {
  return hdf5::as_input(path, [&] {
    const hdf5::Reader file(path);
    const hdf5::Handle dataset = file.dataset(name);
    const hdf5::Handle type(H5Tget_native_type(hdf5::Handle(H5Dget_type(dataset)), H5T_DIR_ASCEND));
    const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
    const std::size_t columns = shape.size() > 1 ? shape[1] : 0;
    const hdf5::Rows rows(file, name, columns);
    if (first_row > rows.size()) throw hdf5::Error(fmt::format("/{} has only {} rows", name, rows.size()));
    const char kind = H5Tget_class(type) == H5T_FLOAT ? 'f' : H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
    Dataset read{{}, kind + std::to_string(H5Tget_size(type)), {shape.begin(), shape.end()}};
    read.shape[0] = std::min(most_rows, rows.size() - first_row);
    read.bytes.resize(read.shape[0] * std::max<std::size_t>(columns, 1) * H5Tget_size(type));
    if (!read.bytes.empty()) rows.read(first_row, first_row + read.shape[0], type, read.bytes.data());
    return read;
  });
}

}  // namespace metavox::embedding
