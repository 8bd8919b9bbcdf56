#include "io/results/saved_classifier.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "host/strings.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {
namespace {

using namespace learning;

constexpr const char* classifier_format = "metavox classifier";
constexpr int classifier_format_version = 1;

const std::vector<std::string> kind_names{"numbers", "categories", "tensor", "edges", "regions"};

void require(bool holds) {
  if (!holds) throw hdf5::Error("its parts do not fit together");
}

/// With the same calls as Loader, so that the layout is written down once. Empty arrays are left out.
class Saver {
 public:
  template <class T>
  void array(const std::string& path, const std::vector<T>& values) {
    if constexpr (std::is_same_v<T, std::string>) {
      if (!values.empty()) hdf5::Texts(values).write(file, path, true);
    } else {
      if (!values.empty()) file.write<T>(path, values);
    }
  }

  template <class T>
  void number(const std::string& path, const T& value, double /*most*/ = INFINITY) {
    array(path, std::vector{static_cast<double>(value)});
  }

  void text(const std::string& path, const std::string& value) { array(path, std::vector{value}); }

  template <class Enum>
  void choice(const std::string& path, Enum value, const std::vector<std::string>& names) {
    text(path, names.at(static_cast<std::size_t>(value)));
  }

  template <class T, class Visit>
  void each(const std::string& path, const std::vector<T>& items, Visit visit) {
    for (std::size_t i = 0; i < items.size(); ++i) visit(fmt::format("{}/{}/", path, i + 1), items[i]);
  }

  void patterns(const std::string& path, const std::vector<Rows>& all) {
    Rows columns;
    Rows sizes;
    for (const Rows& own : all) {
      columns.insert(columns.end(), own.begin(), own.end());
      sizes.push_back(own.size());
    }
    array(path + "/columns", columns);
    array(path + "/sizes", sizes);
  }

  void layout(const std::string& path, const View& view) {
    array(path + "shape", Rows(view.shape().begin(), view.shape().end()));
    if (!view.grid) return;
    array(path + "grid_size", std::vector(view.grid->size.begin(), view.grid->size.end()));
    std::vector<double> affine;
    for (const auto& row : view.grid->to_mm.rows) affine.insert(affine.end(), row.begin(), row.end());
    array(path + "grid_affine", affine);
  }

  hdf5::Writer file{classifier_format, classifier_format_version, 1};
};

class Loader {
 public:
  template <class T>
  void array(const std::string& path, std::vector<T>& values) const {
    if constexpr (std::is_same_v<T, std::string>) {
      values = file.has(path) ? hdf5::all_texts(file, path) : std::vector<T>();
    } else {
      values = file.has(path) ? hdf5::all_of<T>(file, path) : std::vector<T>();
      require(std::ranges::all_of(values, [](T value) { return std::isfinite(value); }));
    }
  }

  template <class T>
  void number(const std::string& path, T& value, double most = INFINITY) const {
    const auto stored = only<double>(path);
    require(std::is_floating_point_v<T> || (stored >= 0 && stored <= most));
    value = static_cast<T>(stored);
  }

  void text(const std::string& path, std::string& value) const { value = only<std::string>(path); }

  template <class Enum>
  void choice(const std::string& path, Enum& value, const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, only<std::string>(path));
    require(found != names.end());
    value = static_cast<Enum>(found - names.begin());
  }

  template <class T, class Visit>
  void each(const std::string& path, std::vector<T>& items, Visit visit) const {
    for (std::size_t i = 1; file.has(fmt::format("{}/{}", path, i)); ++i)
      visit(fmt::format("{}/{}/", path, i), items.emplace_back());
  }

  void patterns(const std::string& path, std::vector<Rows>& all) const {
    Rows columns;
    Rows sizes;
    array(path + "/columns", columns);
    array(path + "/sizes", sizes);
    for (std::size_t first = 0; const std::size_t size : sizes) {
      require(first + size <= columns.size());
      all.emplace_back(columns.data() + first, columns.data() + first + size);
      first += size;
    }
  }

  void layout(const std::string& path, View& view) const {
    Rows shape;
    std::vector<int> size;
    std::vector<double> affine;
    array(path + "shape", shape);
    array(path + "grid_size", size);
    array(path + "grid_affine", affine);
    view.data.shape = {0};
    view.data.shape.insert(view.data.shape.end(), shape.begin(), shape.end());
    if (size.empty()) return;
    require(size.size() == 3 && affine.size() == 12);
    view.grid = Grid{{size[0], size[1], size[2]}};
    for (std::size_t i = 0; i < affine.size(); ++i) view.grid->to_mm.rows[i / 4][i % 4] = affine[i];
  }

  const hdf5::Reader& file;

 private:
  template <class T>
  [[nodiscard]] T only(const std::string& path) const {
    std::vector<T> values;
    array(path, values);
    require(values.size() == 1);
    return values[0];
  }
};

template <class Store, class Saved>
void walk(Store& store, Saved& saved) {
  store.choice("method", saved.preparation.method, method_kind_names);
  store.number("preparation/samples", saved.preparation.samples);
  store.array("preparation/ranks", saved.preparation.ranks);
  store.number("preparation/linear", saved.preparation.is_linear, 1);
  store.text("reading/id", saved.reading.id);
  store.text("reading/target", saved.reading.target);
  store.array("reading/ignored", saved.reading.ignored);
  store.number("reading/networks", saved.reading.networks, 1);
  store.array("classes", saved.classes);
  store.each("views", saved.views, [&](const std::string& path, auto& view) {
    store.text(path + "name", view.name);
    store.choice(path + "kind", view.kind, kind_names);
    store.array(path + "names", view.names);
    store.layout(path, view);
  });
  store.each("machines", saved.machines, [&](const std::string& folder, auto& machine) {
    store.number(folder + "bias", machine.bias);
    store.number(folder + "multiplies", machine.multiplies, 1);
    store.each(folder + "terms", machine.terms, [&](const std::string& path, auto& term) {
      store.number(path + "view", term.view, 1e6);
      store.array(path + "columns", term.scaling.columns);
      store.array(path + "centres", term.scaling.centres);
      store.array(path + "scales", term.scaling.scales);
      store.array(path + "weights", term.weights);
      store.patterns(path + "patterns", term.patterns);
      store.number(path + "offset", term.offset);
      store.array(path + "support", term.support);
      store.number(path + "parts", term.parts, 1e6);
      store.number(path + "gamma", term.gamma);
    });
  });
}

/// A level that the new subjects lack is a column of zeros, and one that the model lacks equals none of its own.
View with_columns(const View& view, const View& model) {
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : view.names) places.emplace(name, places.size());
  View own = view.like(view.kind, {model.names.size()});
  own.names = model.names;
  for (std::size_t j = 0; j < model.names.size(); ++j) {
    const std::string& name = model.names[j];
    const std::string column = view.kind == View::Kind::categories ? name.substr(0, name.rfind(" = ")) : name;
    if (const auto found = places.find(name); found != places.end()) {
      for (std::size_t i = 0; i < view.subjects(); ++i) own.row(i)[j] = view.row(i)[found->second];
    } else if (const auto next = places.lower_bound(column + " = ");
               next == places.end() || !next->first.starts_with(column + " = ")) {
      throw InputError("{}: has no column {}, which the model was trained on", view.name, quote(column));
    }
  }
  return own;
}

bool fits(const Term& term, const View& view) {
  const auto all_below = [](const Rows& columns, std::size_t end) {
    return columns.empty() || std::ranges::max(columns) < end;
  };
  const Scaling& scaling = term.scaling;
  const std::size_t features = scaling.columns.size();
  return term.parts > 0 && view.width() % term.parts == 0 && scaling.centres.size() == features &&
         scaling.scales.size() == features &&
         all_below(scaling.columns, term.patterns.empty() ? view.width() / term.parts : term.patterns.size()) &&
         std::ranges::all_of(term.patterns, [&](const Rows& own) { return all_below(own, view.width()); }) &&
         (term.is_linear()
              ? term.weights.size() == features || term.weights.empty()
              : term.patterns.empty() && term.gamma >= 0 && term.support.size() == term.weights.size() * view.width());
}

}  // namespace

void SavedClassifier::conform(Subjects& subjects) const {
  if (subjects.views.size() != views.size())
    throw InputError("the model takes {}, in the order of its training, but the input has {}",
                     count_of(views.size(), "view"), subjects.views.size());
  for (std::size_t v = 0; v < views.size(); ++v) {
    View& own = subjects.views[v];
    const View& model = views[v];
    if (own.kind == model.kind && own.kind != View::Kind::edges && !own.names.empty() && !model.names.empty())
      own = with_columns(own, model);
    if (own.kind != model.kind || !std::ranges::equal(own.shape(), model.shape()))
      throw InputError("{}: a subject has {} ({}), but in the model's {} it has {} ({})", own.name,
                       shape_text(own.shape()), kind_names[static_cast<int>(own.kind)], quote(model.name),
                       shape_text(model.shape()), kind_names[static_cast<int>(model.kind)]);
    if (own.grid.has_value() != model.grid.has_value() || (own.grid && !own.grid->is_like(*model.grid)))
      throw InputError("{}: is not on the grid that the model was trained on", own.name);
  }
  for (int& label : subjects.design.labels) {
    const auto found = std::ranges::find(classes, class_key(subjects.classes[label]), class_key);
    if (found == classes.end())
      throw InputError("the model knows {}, but not {}; leave its subjects out with --classes", quote_some(classes),
                       quote(subjects.classes[label]));
    label = static_cast<int>(found - classes.begin());
  }
  subjects.classes = classes;
  subjects.design.classes = static_cast<int>(classes.size());
}

void SavedClassifier::require_fit(std::span<const View> prepared) const {
  for (const Machine& machine : machines) {
    for (const Term& term : machine.terms) {
      if (term.view >= prepared.size() || !fits(term, prepared[term.view]))
        throw InputError("the model is damaged: its parts do not fit together");
    }
  }
}

std::string classifier_bytes(const SavedClassifier& saved) {
  Saver saver;
  walk(saver, saved);
  return std::move(saver.file).finish();
}

SavedClassifier read_classifier(Path path, InputFiles& files) {
  if (std::filesystem::is_directory(path)) path /= classifier_file;
  if (!std::filesystem::exists(path))
    throw InputError("{}: there is no such file; --model takes a result of metavox learn", path.string());
  files.record(path);
  return hdf5::as_input(path.string(), [&] {
    const hdf5::Reader file(path);
    if (file.text_attribute("/", "format") != classifier_format) throw hdf5::Error("is not a model of metavox learn");
    if (file.integer_attribute("/", "format_version") != classifier_format_version)
      throw hdf5::Error("it was written by a newer metavox");
    SavedClassifier saved;
    const Loader loader{file};
    walk(loader, saved);
    const Preparation& how = saved.preparation;
    const std::size_t classes = saved.classes.size();
    require(classes >= 2 && saved.machines.size() == classes * (classes - 1) / 2 && !how.ranks.empty() &&
            how.samples > 0);
    require(std::ranges::min(how.ranks) >= 1 && std::ranges::max(how.ranks) <= max_subject_rank);
    require(saved.reading.networks || !takes_networks(how.method));
    saved.reading.categories = how.method == MethodKind::fusion;
    return saved;
  });
}

}  // namespace metavox
