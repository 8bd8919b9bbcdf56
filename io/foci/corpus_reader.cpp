#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "io/foci/cells.hpp"
#include "io/foci/corpus.hpp"
#include "io/formats/hdf5_reader.hpp"

namespace metavox {
namespace {

using hdf5::Column;

constexpr std::size_t max_experiments = 20'000'000;
constexpr std::size_t max_foci = 200'000'000;

void require(bool condition, std::string_view fault) {
  if (!condition) throw hdf5::Error(std::string(fault));
}

/// Item i is rows offsets[i] to offsets[i + 1] of another dataset.
class Offsets {
 public:
  Offsets(const hdf5::Reader& file, const std::string& path) : offsets_(file, path) {
    require(offsets_.size() > 0, "/" + path + " is empty");
  }

  [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }

  std::pair<std::size_t, std::size_t> operator[](std::size_t item) {
    const std::span<const std::int64_t> pair = offsets_.rows(item, item + 2);
    if (pair[0] < 0 || pair[1] < pair[0]) throw hdf5::Error("/" + offsets_.path() + " does not rise");
    return {pair[0], pair[1]};
  }

 private:
  Column<std::int64_t> offsets_;
};

class Texts {
 public:
  Texts(const hdf5::Reader& file, const std::string& path)
      : offsets_(file, path + "/offsets"), bytes_(file, path + "/bytes") {}

  [[nodiscard]] std::size_t size() const { return offsets_.size(); }

  std::string operator[](std::size_t item) {
    const auto [first, end] = offsets_[item];
    const std::span<const char> text = bytes_.rows(first, end);
    return {text.begin(), text.end()};
  }

 private:
  Offsets offsets_;
  Column<char> bytes_;
};

/// A dataset that the layout allows to be absent, if it is there and wanted.
template <class Data>
std::optional<Data> optional(const hdf5::Reader& file, const std::string& path, std::size_t size, bool wanted = true) {
  if (!wanted || !file.has(path)) return std::nullopt;
  Data data(file, path);
  require(data.size() == size, fmt::format("/{} has {} items, not {}", path, data.size(), size));
  return data;
}

class FociReader {
 public:
  FociReader(const hdf5::Reader& file, bool with_text)
      : ranges_(file, "experiments/first_focus"),
        xyz_(file, "foci/xyz", 3),
        spaces_(optional<Column<std::uint8_t>>(file, "foci/space", xyz_.size())),
        signs_(optional<Column<std::int8_t>>(file, "foci/sign", xyz_.size())),
        values_(optional<Column<double>>(file, "foci/statistic", xyz_.size(), with_text)),
        labels_(optional<Texts>(file, "foci/label", xyz_.size(), with_text)) {}

  void read(std::size_t row, Experiment& experiment) {
    const auto [first, end] = ranges_[row];
    const std::span<const double> xyz = xyz_.rows(first, end);
    experiment.foci.clear();
    experiment.labels.clear();
    for (std::size_t i = first; i < end; ++i) {
      Focus focus;
      std::copy_n(&xyz[3 * (i - first)], 3, focus.mm.begin());
      if (const auto fault = coordinate_fault(focus.mm))
        throw hdf5::Error(fmt::format("row {} of /foci/xyz: {}", i, *fault));
      const int space = spaces_ ? (*spaces_)[i] : 0;
      const int sign = signs_ ? (*signs_)[i] : 0;
      require(space <= static_cast<int>(Space::unknown), "/foci/space holds an unknown code");
      require(sign >= -1 && sign <= 1, "/foci/sign holds a value other than -1, 0 and 1");
      focus.space = static_cast<Space>(space);
      focus.sign = static_cast<Sign>(sign);
      if (values_) focus.value = (*values_)[i];
      add_focus(experiment, focus, labels_ ? (*labels_)[i] : "");
    }
  }

 private:
  Offsets ranges_;
  Column<double> xyz_;
  std::optional<Column<std::uint8_t>> spaces_;
  std::optional<Column<std::int8_t>> signs_;
  std::optional<Column<double>> values_;
  std::optional<Texts> labels_;
};

class IdentityReader {
 public:
  IdentityReader(const hdf5::Reader& file, std::size_t experiments, bool with_text)
      : names_(optional<Texts>(file, "experiments/name", experiments)),
        paper_of_(optional<Column<std::int64_t>>(file, "experiments/paper", experiments)) {
    if (!paper_of_) return;
    ids_.emplace(file, "papers/id");
    years_ = optional<Column<std::int32_t>>(file, "papers/year", ids_->size());
    for (const auto& text : paper_texts)
      texts_.push_back(optional<Texts>(file, std::string("papers/") + text.first, ids_->size(), with_text));
  }

  void read(std::size_t row, Experiment& experiment) {
    if (names_) experiment.name = (*names_)[row];
    if (!paper_of_) return;
    const std::int64_t index = (*paper_of_)[row];
    require(index >= 0 && static_cast<std::size_t>(index) < ids_->size(), "/experiments/paper is out of range");
    if (std::exchange(last_paper_, index) == index) return;
    Paper paper;
    paper.id = (*ids_)[index];
    paper.year = years_ ? (*years_)[index] : 0;
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      if (texts_[i]) paper.*paper_texts[i].second = (*texts_[i])[index];
    }
    experiment.paper = std::make_shared<const Paper>(std::move(paper));
  }

 private:
  std::optional<Texts> names_, ids_;
  std::optional<Column<std::int64_t>> paper_of_;
  std::optional<Column<std::int32_t>> years_;
  std::vector<std::optional<Texts>> texts_;
  std::int64_t last_paper_ = -1;
};

struct TagReader {
  explicit TagReader(const hdf5::Reader& file)
      : ranges(file, "experiments/first_tag"), keys(file, "tags/key"), values(file, "tags/value") {}

  void read(std::size_t row, Experiment& experiment) {
    experiment.tags.clear();
    for (auto [i, end] = ranges[row]; i < end; ++i) experiment.tags.push_back({keys[i], values[i]});
    sort_tags(experiment);
  }

  Offsets ranges;
  Texts keys, values;
};

struct FeatureReader {
  FeatureReader(const hdf5::Reader& file, const std::string& path)
      : name(file.text_attribute(path, "name").value_or("terms")),
        terms(file, path + "/term"),
        ranges(file, path + "/first_entry"),
        rows(file, path + "/experiment"),
        weights(file, path + "/weight") {}

  std::string name;
  Texts terms;
  Offsets ranges;
  Column<std::int64_t> rows;
  Column<double> weights;
};

template <class Read>
auto blaming(const std::string& file, Read read) {
  return hdf5::as_input(file + ": is damaged, truncated or not laid out as a corpus", read);
}

class Corpus final : public Source {
 public:
  explicit Corpus(const Path& path) : name_(std::make_shared<const std::string>(path.string())), file_(path) {
    const std::optional<int> version = file_.integer_attribute("/", "format_version");
    if (file_.text_attribute("/", "format") != corpus_format || !version || *version < 1) {
      throw InputError("{}: is an HDF5 file, but not a metavox corpus", *name_);
    }
    if (*version > corpus_format_version) {
      throw InputError("{}: has format version {}, and this metavox reads up to {}; upgrade metavox", *name_, *version,
                       corpus_format_version);
    }
    Offsets ranges(file_, "experiments/first_focus");
    size_ = ranges.size();
    const std::size_t foci = Column<double>(file_, "foci/xyz", 3).size();
    if (size_ > max_experiments || foci > max_foci) {
      throw InputError("{}: is past the limits of {} experiments and {} foci", *name_, max_experiments, max_foci);
    }
    require(size_ > 0 && ranges[0].first == 0 && ranges[size_ - 1].second == foci,
            "/experiments/first_focus does not cover /foci/xyz");
    const auto features = [&] { return "features/" + std::to_string(features_.size()); };
    while (file_.has(features())) features_.emplace_back(file_, features());
  }

  [[nodiscard]] std::size_t size() const override { return size_; }

  void for_each(std::span<const std::uint32_t> rows, Parts parts, const Visit& visit) const override {
    blaming(*name_, [&] {
      auto subjects = optional<Column<std::int32_t>>(file_, "experiments/subjects", size_);
      std::optional<FociReader> foci;
      std::optional<IdentityReader> identity;
      std::optional<TagReader> tags;
      if (parts.foci) foci.emplace(file_, parts.text);
      if (parts.identity) identity.emplace(file_, size_, parts.text);
      if (parts.tags && file_.has("experiments/first_tag")) tags.emplace(file_);
      Experiment experiment;
      experiment.file = name_;
      experiment.paper = std::make_shared<const Paper>();
      for (const std::uint32_t row : rows) {
        experiment.subjects = subjects ? (*subjects)[row] : 0;
        require(experiment.subjects >= 0 && experiment.subjects <= max_subjects,
                "/experiments/subjects is out of range");
        if (foci) foci->read(row, experiment);
        if (identity) identity->read(row, experiment);
        if (tags) tags->read(row, experiment);
        visit(row, experiment);
      }
    });
  }

  [[nodiscard]] std::vector<Vocabulary> vocabularies() const override {
    return blaming(*name_, [&] {
      std::vector<Vocabulary> all;
      for (FeatureReader& features : features_) {
        all.push_back({features.name, {}});
        for (std::size_t term = 0; term < features.terms.size(); ++term)
          all.back().terms.push_back(features.terms[term]);
      }
      return all;
    });
  }

  [[nodiscard]] TermColumn column(std::size_t vocabulary, std::size_t term) const override {
    return blaming(*name_, [&] {
      FeatureReader& features = features_[vocabulary];
      const auto [first, end] = features.ranges[term];
      const std::span<const std::int64_t> rows = features.rows.rows(first, end);
      const std::span<const double> weights = features.weights.rows(first, end);
      require(std::ranges::all_of(
                  rows, [&](std::int64_t row) { return row >= 0 && static_cast<std::size_t>(row) < size_; }) &&
                  std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); }),
              "a term's experiment is out of range, or its weight is not finite");
      TermColumn column{{rows.begin(), rows.end()}, {weights.begin(), weights.end()}};
      column.sort(std::plus());
      return column;
    });
  }

 private:
  std::shared_ptr<const std::string> name_;
  hdf5::Reader file_;
  std::size_t size_ = 0;
  mutable std::vector<FeatureReader> features_;  ///< They keep the chunks last read.
};

}  // namespace

std::unique_ptr<Source> open_corpus(const Path& path) {
  return blaming(path.string(), [&] { return std::make_unique<Corpus>(path); });
}

}  // namespace metavox
