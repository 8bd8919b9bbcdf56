#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "cli/commands/commands.hpp"
#include "cli/frame_input.hpp"
#include "cli/inference_options.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/learning/metrics.hpp"
#include "host/projection/classify.hpp"
#include "host/strings.hpp"
#include "io/projection/views.hpp"
#include "io/results/inference_result.hpp"

namespace metavox {
namespace {

using namespace projection;
using projection::Method;

constexpr std::array<std::string_view, 5> titles{"Harmonic projection", "Principal components", "Sammon's mapping",
                                                 "RadViz", "Star coordinates"};

PlaneOptions plane_options(const Arguments& arguments) {
  const Method method = arguments.chosen<Method>("method");
  const bool is_radial = method != Method::pca && method != Method::sammon;
  if (method != Method::fourier) refuse_options(arguments, {"harmonic"}, "fourier");
  if (method != Method::sammon) refuse_options(arguments, {"iterations", "tolerance"}, "sammon");
  if (!is_radial) refuse_options(arguments, {"order"}, "fourier, radviz and star");
  if (!arguments.is_set("classify") || arguments.is_set("split"))
    refuse_options(arguments, {"folds", "groups", "permutations"}, "--classify without --split");
  if (!arguments.flag("two-way")) refuse_options(arguments, {"subsamples"}, "--two-way");
  const bool selects = arguments.is_set("features");
  const Scale usual = method == Method::radviz || method == Method::star ? Scale::range
                      : selects                                          ? Scale::columns
                                                                         : Scale::none;
  return {method,
          arguments.choice<Scale>("scale").value_or(usual),
          arguments.choice<Order>("order").value_or(selects && is_radial ? Order::classes : Order::given),
          arguments.chosen<Linkage>("linkage"),
          selects ? arguments.count("features") : 0,
          arguments.count("harmonic"),
          arguments.find<std::vector<double>>("weights").value_or(std::vector<double>()),
          {arguments.count("iterations"), arguments.get<double>("tolerance")}};
}

std::optional<SavedPlane> saved_plane(Job& job, Method method) {
  if (!job.arguments.is_set("from")) return std::nullopt;
  refuse_options(job.arguments,
                 {"columns", "ignore", "clip", "log", "scale", "order", "features", "harmonic", "weights", "iterations",
                  "tolerance", "classify", "split"},
                 "a new map, not --from");
  Path path = job.arguments.get<std::string>("from");
  if (std::filesystem::is_directory(path)) path /= "result.h5";
  if (!std::filesystem::exists(path))
    throw InputError("{}: there is no such file; --from takes a result of metavox project", path.string());
  SavedPlane saved = read_plane(path);
  if (saved.plane.method != method)
    throw InputError("{}: is a map by {}", path.string(),
                     method_names.at(static_cast<std::size_t>(saved.plane.method)));
  job.files.record(path);
  return saved;
}

template <class T>
std::vector<T> at_rows(const std::vector<T>& values, const Rows& rows) {
  std::vector<T> some;
  for (std::size_t i = 0; i < rows.size() && !values.empty(); ++i) some.push_back(values[rows[i]]);
  return some;
}

class Projection {
 public:
  explicit Projection(Job& job)
      : job_(job),
        options_(plane_options(job.arguments)),
        saved_(saved_plane(job, options_.method)),
        input_(job, saved_ ? &*saved_ : nullptr) {
    const Matrix& table = frame_.numbers;
    if (!options_.weights.empty() && options_.weights.size() != table.columns)
      throw InputError("--weights needs one for each of the {}, not {}", count_of(table.columns, "column"),
                       options_.weights.size());
    if (table.rows() < (saved_ ? 1 : 3)) throw InputError("there are fewer than three rows");
    for (std::uint32_t i = 0; i < table.rows(); ++i)
      (saved_ || (!input_.is_held_out.empty() && input_.is_held_out[i]) ? placed_ : fitted_).push_back(i);
    const Stopwatch watch;
    fit_ = saved_ ? PlaneFit{saved_->plane}
                  : fit_plane(table, fitted_, at_rows(frame_.classes, fitted_), options_, job.resources);
    const std::vector<Point> others = fit_.plane.place(table, placed_, job.resources);
    points_.resize(table.rows());
    for (std::size_t i = 0; i < fitted_.size(); ++i) points_[fitted_[i]] = fit_.points[i];
    for (std::size_t i = 0; i < placed_.size(); ++i) points_[placed_[i]] = others[i];
    seconds_ = watch.seconds();
  }

  void publish(const Destination& folder) {
    const Arguments& arguments = job_.arguments;
    describe_method();
    if (options_.method == Method::sammon && !saved_) add_sammon();
    if (options_.method == Method::pca && !saved_) add_components();
    if ((options_.method == Method::fourier || options_.method == Method::star) && !saved_) add_harmonics();
    if (arguments.is_set("classify")) classify();
    if (arguments.flag("two-way")) cluster_two_ways();
    if (options_.uses_labels() && placed_.empty())
      job_.findings.remark(
          "the labels helped to make this picture, so even random ones could look parted in it; only held-out rows can "
          "show that they are");
    parts_.record["uses_labels"] = options_.uses_labels();
    add_views(parts_, {frame_, fit_.plane, points_, input_.is_held_out, input_.filled},
              {arguments.count("shown"), options_.linkage, arguments.count("max-components"), arguments.count("seed"),
               job_.resources.threads});

    Result result = job_.result({{"rows", points_.size()}, {"columns", fit_.plane.columns.size()}});
    result.record.update(parts_.record);
    result.record["seconds"]["reading"] = reading_seconds_;
    result.record["seconds"]["projection"] = seconds_;
    add_device(result, fit_.sammon.device);
    result.tables = {{"points", points_table()}, {"axes", axes_table()}};
    std::ranges::move(parts_.tables, std::back_inserter(result.tables));
    result.arrays = std::move(parts_.arrays);
    result.methods = methods_ + "\n";
    const auto make = [&](hdf5::Writer& file) {
      write_plane(file, fit_.plane, input_.recipe, frame_.column_names);
      return std::move(result);
    };
    job_.publish(folder, make,
                 fmt::format("{} of {}", titles.at(static_cast<std::size_t>(options_.method)), size_text()), details_);
  }

 private:
  [[nodiscard]] std::string size_text() const {
    return fmt::format("{} in {}", count_of(points_.size(), "row"), count_of(fit_.plane.columns.size(), "column"));
  }

  Table points_table() {
    Table table{{column<std::int64_t>("row", input_.numbers, [](std::uint32_t i) { return i + 1; })}, 10};
    if (!frame_.row_names.empty()) table.columns.push_back({"name", frame_.row_names});
    for (const int axis : {0, 1})
      table.columns.push_back(
          column<double>(axis == 0 ? "x" : "y", points_, [=](const Point& own) { return own[axis] + 0.0; }));
    if (!frame_.classes.empty()) table.columns.push_back(class_column("label", frame_.classes));
    if (!input_.is_held_out.empty())
      table.columns.push_back(column<std::int64_t>("held_out", input_.is_held_out, std::identity()));
    std::ranges::move(by_point_, std::back_inserter(table.columns));
    return table;
  }

  [[nodiscard]] Table::Column class_column(const char* name, const std::vector<int>& classes) const {
    return column<std::string>(name, classes, [&](int own) { return own < 0 ? "" : frame_.class_names[own]; });
  }

  [[nodiscard]] Table axes_table() const {
    const Plane& plane = fit_.plane;
    Table table{{{"column", at_rows(frame_.column_names, plane.columns)},
                 {"centre", plane.centres},
                 {"scale", plane.scales},
                 {"weight", plane.weights}}};
    for (int axis = 0; axis < 2 && plane.method != Method::sammon; ++axis)
      table.columns.push_back(
          column<double>(axis == 0 ? "x" : "y", plane.axes, [=](const Point& own) { return own[axis]; }));
    return table;
  }

  void describe_method() {
    constexpr std::array how{
        "by a discrete Fourier harmonic (Zhang et al., 2004)", "on their first two principal components",
        "by Sammon's mapping, from the principal components and by L-BFGS", "by RadViz", "by star coordinates"};
    constexpr std::array scales{"", " Columns were standardized.", " Rows were standardized.",
                                " Columns were scaled to their range."};
    constexpr std::array orders{"", " They were put in the order of their dendrogram.",
                                " They were grouped by the class in which they were highest."};
    methods_ = fmt::format("With metavox {}, {} were {} {}.", METAVOX_VERSION, size_text(),
                           saved_ ? "placed in an earlier map, made" : "projected",
                           how.at(static_cast<std::size_t>(options_.method)));
    if (saved_) return;
    if (!input_.recipe.limits.empty())
      methods_ += fmt::format(" Values were clipped to [{:g}].", fmt::join(input_.recipe.limits, ", "));
    if (input_.recipe.takes_logs) methods_ += " Their logarithms were used.";
    if (options_.features > 0)
      methods_ +=
          fmt::format(" The columns were those of {} with the largest F between classes.", frame_.numbers.columns);
    (methods_ += orders.at(static_cast<std::size_t>(options_.order))) +=
        scales.at(static_cast<std::size_t>(options_.scale));
  }

  void add_share(double share) {
    parts_.record["variance_shown"] = share;
    details_ += fmt::format("It shows {:.1f}% of the variance\n", 100 * share);
  }

  void add_sammon() {
    const SammonFit& found = fit_.sammon;
    if (found.duplicates > 0)
      job_.findings.remark(fmt::format("{} an earlier one, and counted once",
                                       count_of(found.duplicates, "row is the same as", "rows are the same as")));
    if (!found.converged) job_.findings.remark("the stress was still falling; raise --iterations");
    const Rows steps = count_to(found.stresses.size());
    parts_.record["seconds"]["step"] = found.seconds_adding / static_cast<double>(found.evaluations);
    parts_.tables.emplace_back(
        "iterations", Table{{column<std::int64_t>("iteration", steps, std::identity()), {"stress", found.stresses}}});
    parts_.record.update({{"stress", found.stresses.back()},
                          {"iterations", steps.size() - 1},
                          {"evaluations", found.evaluations},
                          {"converged", found.converged}});
    details_ += fmt::format("Stress {:.6g} after {}, from {:.6g}\n", found.stresses.back(),
                            count_of(steps.size() - 1, "step"), found.stresses[0]);
  }

  void add_components() {
    parts_.tables.emplace_back(
        "variances",
        Table{{numbering("component", fit_.variances.size()),
               {"variance", fit_.variances},
               column<double>("share", fit_.variances, [&](double own) { return own / fit_.total_variance; })}});
    add_share(std::min((fit_.variances[0] + fit_.variances[1]) / fit_.total_variance, 1.0));
  }

  void add_harmonics() {
    constexpr std::size_t most_listed = 12;
    std::vector<std::size_t> harmonics(
        options_.method == Method::star ? 1 : std::min(fit_.plane.columns.size() / 2, most_listed));
    std::iota(harmonics.begin(), harmonics.end(), 1);
    if (options_.harmonic > harmonics.size()) harmonics.push_back(options_.harmonic);
    const std::vector<double> shares =
        harmonic_shares(fit_.plane, frame_.numbers, fitted_, harmonics, job_.resources.threads);
    parts_.tables.emplace_back(
        "harmonics", Table{{column<std::int64_t>("harmonic", harmonics, std::identity()), {"share", shares}}});
    add_share(shares[std::min(options_.harmonic, shares.size()) - 1]);
  }

  /// Returns the rows that were predicted, and their classes.
  std::pair<Rows, std::vector<int>> hold_out(const Rows& known, Divider divider) {
    const std::vector<int> labels = at_rows(frame_.classes, known);
    if (placed_.empty()) throw InputError("--split holds out no row");
    methods_ += fmt::format(" The map and the classifier were fitted to {}, and tested on the others.",
                            count_of(fitted_.size(), "training row"));
    return {placed_, divide(at_rows(points_, known), labels, static_cast<int>(frame_.class_names.size()),
                            at_rows(points_, placed_), divider)
                         .classes};
  }

  std::pair<Rows, std::vector<int>> cross_validate(Rows known, Divider divider) {
    const Matrix table = frame_.numbers.part(known, count_to(frame_.numbers.columns));
    const learning::Design design{at_rows(frame_.classes, known),
                                  static_cast<int>(frame_.class_names.size()),
                                  at_rows(input_.groups, known),
                                  {},
                                  job_.arguments.count("folds")};
    if (std::ranges::contains(design.groups, -1)) throw InputError("--groups: a row has no group");
    const std::size_t folds = learning::outer_splits(design).size();
    if (folds < 2) throw InputError("all rows are in one group, so none can be held out");
    const learning::Learner learner = plane_learner(table, options_, divider);
    std::vector<int> predicted = learning::cross_validate(learner, design, job_.resources).predictions.classes;
    methods_ += fmt::format(" In each of {} folds, all of that was done anew on the training rows alone.", folds);
    if (const std::size_t count = job_.arguments.count("permutations"); count > 0) {
      const double p = learning::permutation_p(
          learning::permutation_null(learner, design, count, job_.arguments.count("seed"), job_.resources),
          learning::Confusion(design.classes, design.labels, predicted).balanced_accuracy());
      parts_.record["p"] = p;
      details_ += fmt::format("p = {:.3g} for the balanced accuracy, from {}\n", p, count_of(count, "permutation"));
    }
    return {std::move(known), std::move(predicted)};
  }

  void classify() {
    const Divider divider = job_.arguments.chosen<Divider>("classify");
    Rows known = frame_.classes.empty() ? Rows() : fitted_;
    std::erase_if(known, [&](std::uint32_t i) { return frame_.classes[i] < 0; });
    const std::vector<int> labels = at_rows(frame_.classes, known);
    const std::set<int> trained(labels.begin(), labels.end());
    if (trained.size() < 2) throw InputError("--classify needs training rows of at least two classes; see --label");
    methods_ += fmt::format(" The plane was divided by {}.",
                            divider == Divider::lda ? "a linear discriminant" : "an oblique tree of depth 3");
    const auto [rows, classes] =
        input_.is_held_out.empty() ? cross_validate(std::move(known), divider) : hold_out(known, divider);
    std::vector<int> all(points_.size(), -1);
    std::array<std::vector<int>, 2> scored;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      all[rows[i]] = classes[i];
      if (!trained.contains(frame_.classes[rows[i]])) continue;
      scored[0].push_back(frame_.classes[rows[i]]);
      scored[1].push_back(classes[i]);
    }
    by_point_.push_back(class_column("predicted", all));
    if (scored[0].size() < rows.size())
      job_.findings.remark(
          fmt::format("{} of no class that was trained on, and not scored",
                      count_of(rows.size() - scored[0].size(), "held-out row is", "held-out rows are")));
    if (!scored[0].empty()) add_scores(scored[0], scored[1]);
  }

  void add_scores(const std::vector<int>& truth, const std::vector<int>& predicted) {
    const auto classes = static_cast<int>(frame_.class_names.size());
    const learning::Confusion confusion(classes, truth, predicted);
    std::array<std::vector<int>, 3> cells;
    for (int i = 0; i < classes * classes; ++i) {
      cells[0].push_back(i / classes);
      cells[1].push_back(i % classes);
      cells[2].push_back(static_cast<int>(confusion.count(i / classes, i % classes)));
    }
    parts_.tables.emplace_back("confusion", Table{{class_column("label", cells[0]), class_column("predicted", cells[1]),
                                                   column<std::int64_t>("rows", cells[2], std::identity())}});
    const double accuracy = static_cast<double>(confusion.correct()) / static_cast<double>(truth.size());
    const double agreement = kappa(truth, predicted, classes);
    parts_.record.update({{"correct", confusion.correct()},
                          {"tested", truth.size()},
                          {"accuracy", accuracy},
                          {"balanced_accuracy", confusion.balanced_accuracy()},
                          {"kappa", agreement}});
    details_ += fmt::format("Held out: {} of {} right ({:.1f}%), kappa {:.2f}\n", confusion.correct(), truth.size(),
                            100 * accuracy, agreement);
  }

  void cluster_two_ways() {
    const std::size_t subsamples = job_.arguments.count("subsamples");
    const TwoWay found = two_way_clustering(frame_.numbers, subsamples, job_.arguments.count("seed"), job_.resources);
    add_two_way(parts_, found, frame_);
    by_point_.push_back(column<std::int64_t>("cluster", found.rounds.back().split, [](int side) { return side + 1; }));
    by_point_.push_back({"agreement", found.agreement});
    methods_ += fmt::format(
        " Rows and columns were split in turn by interrelated two-way clustering (Tang et al., 2001), which was "
        "repeated on {} of four fifths of the rows.",
        count_of(subsamples, "subsample"));
    details_ += fmt::format("Two-way clustering keeps {}; its stability is {:.2f}\n",
                            count_of(found.rounds.back().columns.size(), "column"), found.stability);
    job_.findings.remark(
        "two-way clustering splits pure noise too: judge it by its stability, and do not test its columns between its "
        "own clusters");
  }

  Job& job_;
  PlaneOptions options_;
  std::optional<SavedPlane> saved_;
  Stopwatch watch_;
  FrameInput input_;
  double reading_seconds_ = watch_.seconds();
  const Frame& frame_ = input_.frame;
  Rows fitted_, placed_;
  PlaneFit fit_{};
  std::vector<Point> points_;
  double seconds_ = 0;
  Result parts_;  ///< Made before the last note, which the result's own record must have.
  std::vector<Table::Column> by_point_;
  std::string methods_, details_;
};

void run(const Invocation& invocation) {
  Job job(invocation);
  const Destination folder = job.destination(Destination::Kind::folder);
  require_device(job.resources);
  Projection(job).publish(folder);
}

}  // namespace

Command project_command() {
  using Type = Option::Type;
  using options::one_of;
  Option method = one_of("method", projection::method_names, "The projection");
  method.required = method.leads = true;
  const SammonOptions defaults;
  Option seed = options::seed();
  seed.help = "For the mixture, the tour, permutations and two-way clustering";
  const Options own{
      one_of("scale", {"none", "columns", "rows", "range"},
             "Standardize columns or rows, or scale columns to their range; by default range for radviz and star, and "
             "else columns with --features"),
      {"features", Type::integer, "N", "Only so many columns, those that differ most between the classes", "", 2, 1e9},
      one_of("order", {"given", "cluster", "class"},
             "The columns' order; by default class with --features, and else as given"),
      {"harmonic", Type::integer, "K", "Which harmonic", "1", 1, 1e9},
      options::numbers("weights", "W...", "One for each column of numbers, in the table's order", -1, 1),
      {"iterations", Type::integer, "N", "The most steps of sammon", fmt::to_string(defaults.iterations), 1, 1e6},
      {"tolerance", Type::number, "T", "It stops when a step takes less than this share from the stress",
       fmt::to_string(defaults.tolerance), 0, 0.1},
      {"from", Type::path, "DIR", "Place the rows in this earlier result's map"},
      one_of("classify", {"lda", "tree"},
             "Predict held-out labels in the plane, by a linear discriminant or an oblique tree"),
      {"split", Type::text, "COLUMN", "Fit the map to the rows that say train there, and place those that say test"},
      {"folds", Type::integer, "N", "Without that, the folds of --classify", "10", 2, 1e6},
      {"groups", Type::text, "COLUMN", "Rows with one value there stay in one fold"},
      {"permutations", Type::integer, "N", "Of the labels, for the p of that accuracy", "0", 0, 1e6},
      {"two-way", Type::flag, "", "Also split the rows in two without labels, and find the columns that do"},
      {"subsamples", Type::integer, "N", "For the stability of that", "20", 1, 1e4},
      one_of("linkage", {"ward", "average", "single", "complete"}, "Of the dendrograms", "average"),
      {"shown", Type::integer, "N", "The most columns in the heat map, the parallel coordinates and the tour", "50", 2,
       200},
      {"max-components", Type::integer, "K", "The most Gaussians over the projection", "8", 0, 30},
      seed,
      options::device()};
  return {"project", "See a table of many columns in a plane",
          Options{method} + options::frame() + options::result_folder() + own + options::threads(), run};
}

}  // namespace metavox
