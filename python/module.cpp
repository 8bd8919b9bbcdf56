// metavox._native. python/metavox/_native.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "cli/embedding.hpp"

namespace metavox::embedding {
namespace {

namespace nb = nanobind;

using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Matrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::any_contig, nb::device::cpu>;
using Numbers = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// File names and users' text need not be UTF-8.
nb::object text_of(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

void raise_failure(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception&) {
    const Failure failure = Failure::of_current_exception();
    const nb::object ours =
        nb::module_::import_("metavox._errors").attr(failure.status == bad_input ? "InputError" : "Error");
    PyErr_SetObject(failure.lacks_memory ? PyExc_MemoryError : ours.ptr(), text_of(failure.message).ptr());
  }
}

void start(Run* run, const std::string& command, const std::map<std::string, std::vector<nb::bytes>>& words,
           const std::map<std::string, Matrix>& matrices, bool draws_bar) {
  Arguments::Typed typed;
  for (const auto& [name, values] : words) {
    std::vector<std::string>& own = typed[name];
    for (const nb::bytes& value : values) own.emplace_back(value.c_str(), value.size());
  }
  std::map<std::string, ArrayView> arrays;
  for (const auto& [name, own] : matrices) {
    if (own.dtype() != nb::dtype<float>() && own.dtype() != nb::dtype<double>())
      throw InputError("{}: is not of floats", name);
    arrays[name] = {own.data(), own.shape(0), own.shape(1), own.itemsize() == 8,
                    own.shape(1) > 1 && own.stride(1) != 1};
  }
  new (run) Run(command, std::move(typed), std::move(arrays), draws_bar);
}

void write_columns(
    const Path& path,
    const std::vector<std::pair<std::string, std::variant<Numbers, std::vector<std::string>>>>& columns) {
  Table table{{}, 17};
  for (const auto& [name, values] : columns) {
    const Numbers* numbers = std::get_if<Numbers>(&values);
    table.columns.push_back(numbers != nullptr
                                ? Table::Column{name, std::vector(numbers->data(), numbers->data() + numbers->size())}
                                : Table::Column{name, std::get<1>(values)});
  }
  const nb::gil_scoped_release unlocked;
  write_table(path, std::move(table));
}

nb::tuple dataset_of(const Path& path, const std::string& name, std::size_t first_row, std::size_t most_rows) {
  auto read = std::make_unique<Dataset>();
  {
    const nb::gil_scoped_release unlocked;
    *read = read_dataset(path, name, first_row, most_rows);
  }
  Dataset& own = *read;
  const nb::capsule owner(read.release(), [](void* dataset) noexcept { delete static_cast<Dataset*>(dataset); });
  return nb::make_tuple(nb::ndarray<nb::numpy, std::uint8_t>(own.bytes.data(), {own.bytes.size()}, owner), own.type,
                        own.shape);
}

void declare_registry(nb::module_& module) {
  nb::class_<Option>(module, "Option")
      .def_ro("name", &Option::name)
      .def_ro("help", &Option::help)
      .def_ro("default", &Option::default_value)
      .def_ro("choices", &Option::choices)
      .def_ro("required", &Option::required)
      .def_ro("leads", &Option::leads)
      .def_prop_ro("kind", [](const Option& option) {
        constexpr std::array names{"flag", "integer", "number", "text",  "choice",
                                   "path", "numbers", "texts",  "paths", "inputs"};
        return names.at(static_cast<std::size_t>(option.type));
      });
  nb::class_<Command>(module, "Command")
      .def_ro("name", &Command::name)
      .def_ro("summary", &Command::summary)
      .def_ro("options", &Command::options);
  module.def("commands", registry);
  module.def("version", version);
}

}  // namespace
}  // namespace metavox::embedding

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace metavox::embedding;
  nb::set_leak_warnings(false);  // The package's functions hold their options until the interpreter has ended.
  nb::register_exception_translator(raise_failure);
  declare_registry(module);
  nb::class_<Run>(module, "Run")
      .def("__init__", start, nb::keep_alive<1, 4>())
      .def("wait", &Run::wait, Unlocked())
      .def("cancel", &Run::cancel)
      .def("take_progress", &Run::take_progress)
      .def("finish", [](Run& run) { return text_of(run.finish()); });
  module.def("copy_result", copy_result, Unlocked());
  module.def("write_table", write_columns);
  module.def("unpack", [](const Path& path, std::size_t skipped,
                          const nb::ndarray<std::uint8_t, nb::c_contig, nb::device::cpu>& bytes) {
    const nb::gil_scoped_release unlocked;
    unpack(path, skipped, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  });
  module.def("datasets_in", datasets_in, Unlocked());
  module.def("read_dataset", dataset_of);
}
