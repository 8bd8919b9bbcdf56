#include "cli/row_input.hpp"

#include <fmt/format.h>

#include "cli/inference_options.hpp"
#include "cli/inputs.hpp"
#include "cli/session.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/indices.hpp"
#include "host/literature/terms.hpp"
#include "host/strings.hpp"
#include "io/formats/stored_grid.hpp"
#include "io/inputs/image_rows.hpp"

namespace metavox {
namespace {

const std::initializer_list<std::string> word_options{"vocabulary", "word-weights", "keep-words",
                                                      "stop-words", "no-stems",     "min-papers"};

/// Such files hold matrices, and the readers of foci would only say that they are not text.
void refuse_other_arrays(const Path& path) {
  const std::string extension = lower(path.extension().string());
  if (extension == ".npy" || extension == ".npz" || extension == ".mat")
    throw InputError("{}: a matrix is read from HDF5; save it there, as with h5py, and give FILE.h5:/DATASET",
                     path.string());
}

bool have_same_voxels(const Mask& a, const Mask& b) {
  const auto same = [](const VoxelRun& x, const VoxelRun& y) {
    return x.x == y.x && x.y == y.y && x.z == y.z && x.length == y.length;
  };
  return a.grid().is_like(b.grid()) && std::ranges::equal(a.runs(), b.runs(), same);
}

}  // namespace

RowInput::RowInput(Job& job, RowRecipe how, bool with_words, const SavedFactors* saved)
    : recipe(std::move(how)), job_(job) {
  require_device(job.resources);
  const auto& typed = job.arguments.get<std::vector<std::string>>("inputs");
  const std::vector<Path> paths(typed.begin(), typed.end());
  if (saved != nullptr) mask = saved->mask;
  const bool are_foci = job.session.arrays.empty() && std::ranges::none_of(paths, is_image_file) &&
                        std::ranges::none_of(paths, is_matrix_file);
  if (are_foci) std::ranges::for_each(paths, refuse_other_arrays);
  are_foci ? open_foci(with_words, saved) : open_own(paths, saved);
  counts_.update({{"rows", rows()}, {"columns", columns()}});
}

void RowInput::open_foci(bool with_words, const SavedFactors* saved) {
  const Arguments& arguments = job_.arguments;
  if (recipe.subject == Subject::matrix)
    throw InputError(
        "the result is of a matrix or of images, so it has no kernel for foci; give rows of the same kind");
  refuse_options(arguments, {"memory"}, "a matrix or images; the matrix of foci is never stored");
  const bool of_words = recipe.subject == Subject::words;
  if (of_words)
    refuse_options(arguments, {"fwhm", "weights", "voxel-size", "mask", "mask-space"}, "voxels, not --on words");
  const Mask brain = mask ? *mask : job_.mask();
  if (!of_words) mask = brain;
  if (!brain.grid().is_rectangular()) throw InputError("the grid's axes are sheared, so no kernel separates on it");

  const Choice choice = recipe.subject == Subject::voxels ? job_.choice() : by_study(job_);
  for (const std::string option : reading_options) {
    const auto text = option != "keep-repeats" ? arguments.find<std::string>(option)
                      : arguments.flag(option) ? "yes"
                                               : std::optional<std::string>();
    if (text) recipe.reading[option] = *text;
  }
  const Inputs inputs(job_);
  const Selected selected = inputs.select(choice);
  Gathered gathered = inputs.gather(selected, brain, choice);
  counts_ = input_counts(gathered, job_.findings);
  census_ = gathered.census;
  experiments_ = std::move(gathered.experiments);
  for (const FociGroup& experiment : experiments_) names.push_back(experiment.name);
  titles = titles_of(selected, experiments_);

  const bool needs_words = of_words || (recipe.subject == Subject::both && saved == nullptr);
  if (!needs_words && !with_words) return;
  if (!needs_words && recipe.words.vocabulary.empty() && vocabulary_names(selected.sources).size() > 1) {
    job_.findings.remark("the components' terms are from titles and abstracts; --vocabulary chooses others");
    recipe.words.vocabulary = "text";
  }
  const Bag counted = count_words(selected, experiments_, recipe.words);
  bag = saved != nullptr ? weighted_as(counted, saved->words, recipe.words.weights) : weighted(counted, recipe.words);
  recipe.words.vocabulary = bag.vocabulary;
  if (needs_words || std::ranges::any_of(word_options, [&](const std::string& name) { return arguments.is_set(name); }))
    require_words(bag);
}

void RowInput::open_own(const std::vector<Path>& paths, const SavedFactors* saved) {
  const Arguments& arguments = job_.arguments;
  refuse_options(arguments, {"on", "fwhm", "weights", "select", "subjects", "sign", "pool", "keep-repeats"},
                 "foci, not a matrix or images");
  refuse_options(arguments, word_options, "foci with words");
  if (recipe.subject == Subject::words)
    throw InputError("the result is of words, so it needs papers, not a matrix or images");
  recipe.subject = Subject::matrix;
  const bool are_images = std::ranges::all_of(paths, is_image_file);
  if (!are_images && paths.size() > 1)
    throw InputError("give one matrix, or images, or foci, but not several of these");
  if (arguments.is_set("mask") || arguments.is_set("voxel-size")) mask = job_.mask();

  if (!are_images) refuse_options(arguments, {"space"}, "foci or images");
  if (!mask)
    refuse_options(arguments, {"transform", "output-space", "mask-space"}, "foci, or for --mask and --voxel-size");
  const MaskReading how{job_.choice().default_space, mask ? job_.conversion.target() : Space::unknown};
  const bool is_array = job_.session.arrays.contains(paths[0]);
  UserMatrix matrix =
      are_images ? open_images(paths, mask, how, job_.conversion, job_.files, job_.findings, job_.resources.threads)
      : is_array ? open_array(job_.session.arrays.at(paths[0]), paths[0], job_.files)
                 : open_matrix(paths[0], job_.resources.threads);
  if (!are_images && !is_array) job_.files.record(DatasetPath::of(paths[0]).file);
  const std::size_t given = matrix.source.columns();
  if (saved != nullptr && given != saved->model.components.length())
    throw InputError("{}: has {}, but the result has {}", matrix.source.name, count_of(given, "column"),
                     saved->model.components.length());
  if (mask && matrix.mask && !have_same_voxels(*mask, *matrix.mask))
    throw InputError("{}: is on other voxels than {}", matrix.source.name,
                     saved != nullptr ? "the result" : "--mask or --voxel-size asks for");
  if (mask && given != mask->size())
    throw InputError("{}: has {}, but the mask has {}", matrix.source.name, count_of(given, "column"),
                     count_of(mask->size(), "voxel"));
  in_numpy_order_ = !are_images && (mask || matrix.mask);
  if (mask && !matrix.mask)
    job_.findings.remark(
        "the columns are taken as the mask's voxels in NumPy's order, as nilearn's apply_mask gives them");
  if (matrix.mask) mask = std::move(matrix.mask);
  if (mask && job_.conversion.converts(mask->grid().space)) job_.conversion = SpaceConversion(mask->grid().space);
  if (mask && mask->grid().space == Space::unknown && saved == nullptr)
    job_.findings.remark(
        "the images name no template, so peaks have no built-in labels; give --space if they are in one");
  names = std::move(matrix.row_names);
  user_ = std::move(matrix.source);
}

double RowInput::work() const {
  if (user_) return static_cast<double>(user_->values_before(user_->stored_rows));
  return mask ? foci_work(experiments_, *mask) : 4.0 * bag.values.values.size();
}

Loaded RowInput::open(const Workspace& space, bool non_negative, Centring centring) const {
  if (!user_) {
    const Operator matrix =
        mask ? foci_operator(space, experiments_, recipe.blur, *mask) : sparse_operator(space, bag.values);
    note_empty_rows(matrix.row_squares);
    return {recipe.unit_rows ? unit_rows(space, matrix) : matrix, matrix.row_squares};
  }
  const auto given = job_.arguments.find<double>("memory");
  Loaded loaded =
      load(space, *user_,
           {given ? *given * 1e9 : job_.resources.memory_bytes / 2, non_negative, recipe.unit_rows, centring});
  note_empty_rows(loaded.squares);
  if (!in_numpy_order_) return loaded;
  const std::vector<std::uint32_t> places = numpy_places(*mask);
  loaded.matrix = reordered(space, loaded.matrix, places);
  if (centring == Centring::mean_row) loaded.origin = in_order(loaded.origin, places);
  return loaded;
}

void RowInput::note_empty_rows(const std::vector<double>& squares) const {
  std::vector<std::string> empty;
  for (std::size_t row = 0; row < squares.size(); ++row) {
    if (squares[row] == 0)
      empty.push_back(names.empty() || names[row].empty() ? fmt::format("row {}", row + 1) : names[row]);
  }
  const std::string_view cause = user_ ? "only zeros" : mask ? "no focus in or near the mask" : "no word";
  if (empty.size() == squares.size()) throw InputError("every row is empty: it has {}", cause);
  if (!empty.empty())
    job_.findings.remark(
        fmt::format("{} empty, with {}: {}", count_of(empty.size(), "row is", "rows are"), cause, quote_some(empty)));
}

std::vector<std::uint32_t> RowInput::studies() const {
  std::vector<std::uint32_t> numbers = count_to(rows());
  for (const Sample::Point& point : Sample(experiments_, Weights::focus).points)
    numbers[point.experiment] = point.study;
  return numbers;
}

std::string RowInput::description() const {
  const std::string words = count_of(bag.words.size(), "word");
  return fmt::format("{} on {}{}", user_ ? count_of(rows(), "row") : describe(experiments_),
                     recipe.subject == Subject::both ? words + " and " : "",
                     mask    ? describe(*mask)
                     : user_ ? count_of(columns(), "column")
                             : words);
}

Methods RowInput::methods() const {
  Methods text(job_, census_, mask ? &*mask : nullptr);
  if (user_) text.add(fmt::format("The matrix had {} and {}.", count_of(rows(), "row"), count_of(columns(), "column")));
  if (!user_ && mask) {
    text.add(fmt::format(
        "Each of {} became a row of Gaussians of {:g} mm full width at half maximum, every {} counting the same.",
        describe(experiments_), recipe.blur.fwhm, weights_names.at(static_cast<std::size_t>(recipe.blur.weights))));
  }
  if (!bag.words.empty()) text.add(describe(bag, recipe.words));
  if (recipe.unit_rows) text.add("Rows were scaled to unit length.");
  return text;
}

Result RowInput::result(const Workspace& space) const {
  Result made = mask ? job_.result(counts_, *mask) : job_.result(counts_);
  add_device(made, space.choice);
  return made;
}

}  // namespace metavox
