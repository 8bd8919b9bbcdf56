#include "io/foci/sleuth.hpp"

#include <fmt/format.h>

#include <utility>

#include "host/strings.hpp"
#include "io/foci/sleuth_line.hpp"
#include "io/formats/text.hpp"

namespace metavox {
namespace {

using Kind = SleuthLine::Kind;

/// A name up to its first colon or semicolon, or to the end of its year: "Smith et al. (2010b)".
std::string_view study_in(std::string_view name) {
  name = name.substr(0, name.find_first_of(":;"));
  if (const int year = year_in(name)) {
    std::size_t end = name.find(std::to_string(year)) + 4;
    const auto letter_at = [&](std::size_t i) { return i < name.size() && is_letter(name[i]); };
    if (letter_at(end) && name[end] >= 'a' && name[end] <= 'z' && !letter_at(end + 1)) ++end;
    name = name.substr(0, name.substr(end).starts_with(')') ? end + 1 : end);
  }
  return trim(name);
}

/// The lines of one experiment.
struct Block {
  std::vector<std::string> names;
  std::uint32_t line = 0;
  std::uint32_t subjects_line = 0;
  int subjects = 0;
  std::size_t names_before_subjects = 0;
  std::uint32_t line_after_subjects = 0;  ///< Of the first name that follows the Subjects line.
  bool has_rows = false;
  bool confirmed = false;           ///< Whether a line with slashes or a Subjects line shows that this is a header.
  bool follows_sized_list = false;  ///< Whether it starts right under the foci of an experiment with a sample size.
  std::vector<Focus> foci;
};

class SleuthReader {
 public:
  explicit SleuthReader(const Reading& reading) : reading_(reading) {}

  void read(std::uint32_t number, SleuthLine line) {
    switch (line.kind) {
      case Kind::blank: after_gap_ = true; return;
      case Kind::columns: return;
      case Kind::reference: read_reference(number, line.text); return;
      case Kind::name:
      case Kind::words: read_name(number, std::move(line.text), line.kind == Kind::name); break;
      case Kind::subjects: read_subjects(number, line.text); break;
      case Kind::no_foci:
      case Kind::focus:
      case Kind::bad_row: read_row(number, line); break;
    }
    after_gap_ = false;
  }

  Literature finish() {
    close_block();
    for (const std::uint32_t line : has_decimal_commas_ ? comma_rows_ : std::vector<std::uint32_t>()) {
      reading_.error(line,
                     "other rows have decimal commas, so this one has two numbers, or a comma where a space belongs");
    }
    for (Experiment& experiment : literature_.experiments) {
      for (Focus& focus : experiment.foci) focus.space = space_;
    }
    return std::move(literature_);
  }

 private:
  void read_reference(std::uint32_t number, const std::string& text) {
    after_gap_ = true;
    const std::optional<Space> space = parse_space(text);
    if (!space) {
      reading_.error(number, space_fault(text));
      if (space_ == Space::unstated) space_ = Space::mni;  // Spares a second error for the same fault.
    } else if (space_ == Space::unstated) {
      space_ = *space;
    } else if (*space != space_ && *space != Space::unstated) {
      reading_.error(number,
                     fmt::format("the Reference changes from {} to {}; put each space in its own file, and pass both",
                                 space_name(space_), space_name(*space)));
    }
  }

  void read_name(std::uint32_t number, std::string name, bool slashed) {
    const bool continues_list = block_.has_rows && !after_gap_;
    if (slashed && (continues_list || (block_.subjects_line > 0 && !after_gap_)) &&
        SleuthLine::parse(name).kind == Kind::focus) {
      reading_.findings.add({Finding::Kind::skipped_row, *reading_.file, number, {}, "the focus is commented out"});
      return;
    }
    const bool follows_sized_list = continues_list && block_.subjects_line > 0;
    if (block_.has_rows || (after_gap_ && !block_.names.empty()) || (after_gap_ && block_.subjects_line > 0))
      close_block();
    if (block_.line == 0) {
      block_.line = number;
      block_.confirmed = !continues_list;
      block_.follows_sized_list = follows_sized_list;
    }
    block_.confirmed |= slashed;
    if (block_.subjects_line > 0 && block_.line_after_subjects == 0) block_.line_after_subjects = number;
    if (!name.empty()) block_.names.push_back(std::move(name));
  }

  void read_subjects(std::uint32_t number, const std::string& text) {
    if (block_.has_rows) close_block();
    if (block_.line_after_subjects > 0) {
      // Two headers in a row: the names after the first Subjects line open the second.
      Block next;
      next.line = block_.line_after_subjects;
      next.names.assign(block_.names.begin() + static_cast<std::ptrdiff_t>(block_.names_before_subjects),
                        block_.names.end());
      block_.names.resize(block_.names_before_subjects);
      close_block();
      block_ = std::move(next);
    } else if (block_.subjects_line > 0 && after_gap_) {
      close_block();
    }
    const std::optional<int> subjects = parse_subjects(text);
    if (!subjects) {
      reading_.error(number, subjects_fault(text));
    } else if (block_.subjects_line > 0 && *subjects != block_.subjects) {
      reading_.error(number,
                     fmt::format("line {} already gave this experiment a sample size; keep one", block_.subjects_line));
    }
    if (block_.line == 0) block_.line = number;
    block_.subjects = subjects.value_or(1);  // The stand-in spares a second error for the same fault.
    block_.subjects_line = number;
    block_.names_before_subjects = block_.names.size();
    block_.confirmed = true;
  }

  void read_row(std::uint32_t number, const SleuthLine& line) {
    if (block_.has_rows && after_gap_) {
      reading_.error(number,
                     "these foci follow a blank line but have no header; delete the blank line if they belong to "
                     "the experiment above, or give them a name and a Subjects line");
    }
    if (block_.line == 0) {
      block_.line = number;
      block_.confirmed = true;
    }
    block_.has_rows = true;
    if (line.kind == Kind::bad_row) reading_.row_error(number, line.text);
    if (line.kind == Kind::no_foci && !block_.foci.empty()) {
      reading_.findings.add({Finding::Kind::skipped_row, *reading_.file, number, {}, "the row has no coordinates"});
    }
    if (line.kind != Kind::focus) return;
    block_.foci.push_back({.mm = line.mm, .line = number});
    has_decimal_commas_ |= line.commas == SleuthLine::Commas::decimal;
    if (line.commas == SleuthLine::Commas::between) comma_rows_.push_back(number);
  }

  void close_block() {
    Block block = std::exchange(block_, {});
    if (block.line == 0 || (block.names.empty() && block.subjects_line == 0 && !block.has_rows)) return;
    if (!block.confirmed) {
      reading_.error(block.line,
                     fmt::format("{} is neither a row of x, y and z nor a header; delete it, or start it with //",
                                 quote(block.names.empty() ? "" : block.names[0])));
      block.subjects = 1;
    } else if (block.follows_sized_list && block.subjects_line == 0 && !block.foci.empty()) {
      reading_.error(block.line,
                     "this line may be a comment in a list of foci or start an experiment; delete it, or put a blank "
                     "line before it");
      block.subjects = 1;
    }
    const std::string study(block.names.empty() ? "" : study_in(block.names[0]));
    if (!paper_ || paper_->id != study || study.empty()) {
      Paper paper;
      paper.id = study;
      paper.year = year_in(study);
      paper_ = std::make_shared<const Paper>(std::move(paper));
    }
    Experiment& experiment =
        literature_.experiments.emplace_back(reading_.experiment(join(block.names, "; "), paper_, block.line));
    experiment.subjects = block.subjects;
    experiment.foci = std::move(block.foci);
  }

  const Reading& reading_;
  Literature literature_;
  Block block_;
  std::shared_ptr<const Paper> paper_;
  Space space_ = Space::unstated;
  bool after_gap_ = false;
  bool has_decimal_commas_ = false;
  std::vector<std::uint32_t> comma_rows_;
};

}  // namespace

Literature read_sleuth(std::string_view text, const Reading& reading) {
  constexpr std::size_t max_line = 1 << 16;
  SleuthReader reader(reading);
  for_each_line(text, [&](std::uint32_t number, std::string_view line) {
    if (line.size() > max_line) {
      reading.error(number, fmt::format("the line is longer than {} characters; is this a file of foci?", max_line));
    } else {
      reader.read(number, SleuthLine::parse(line));
    }
  });
  return reader.finish();
}

}  // namespace metavox
