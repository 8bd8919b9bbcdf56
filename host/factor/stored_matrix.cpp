#include "host/factor/stored_matrix.hpp"

#include <cmath>
#include <future>
#include <optional>

#include "host/errors.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr double entry_bytes = 24;  // A sparse entry has an index, and is held as read and once for each side.

/// Some stored rows, in the host's memory.
struct Part {
  std::size_t first, count;
  Block dense{};
  SparseRows sparse{};
};

/// The same on the device.
class DevicePart {
 public:
  /// Its rows count from `origin`. A part that serves one product needs only that side.
  DevicePart(Algebra& algebra, const Part& part, std::size_t origin, std::optional<Side> only)
      : algebra_(algebra), first_(part.first - origin), count_(part.count) {
    if (part.dense.values) {
      dense_ = algebra.put(part.dense);
      return;
    }
    if (only != Side::transposed) plain_ = algebra.product(part.sparse);
    if (only != Side::plain) turned_ = algebra.product(part.sparse.transposed());
  }

  void apply(Side side, const Block& in, const Block& out) const {
    const bool plain = side == Side::plain;
    const Block from = plain ? in : in.some_rows(first_, count_);
    const Block to = plain ? out.some_rows(first_, count_) : out;
    const Output output = plain || first_ == 0 ? Output::replace : Output::add;
    dense_.values ? algebra_.multiply(dense_, side, from, to, output)
                  : (plain ? plain_ : turned_)->multiply(from, to, output);
  }

 private:
  Algebra& algebra_;
  std::size_t first_, count_;
  Block dense_;
  std::unique_ptr<SparseProduct> plain_, turned_;
};

class PartStream {
 public:
  /// Of rows [first, end).
  PartStream(MatrixSource source, std::size_t first, std::size_t end, std::size_t values_at_once)
      : source_(std::move(source)), ends_{first} {
    while (ends_.back() < end) {
      const std::size_t limit = source_.values_before(ends_.back()) + values_at_once;
      std::size_t row = ends_.back() + 1;
      while (row < end && source_.values_before(row + 1) <= limit) ++row;
      ends_.push_back(row);
    }
  }

  /// The next part is read while this one is used, and the first during meanwhile(its number of rows).
  void for_each(const std::function<void(const Part&)>& use,
                const std::function<void(std::size_t)>& meanwhile = {}) const {
    if (ends_.size() < 2) return;
    std::future<Part> next =
        std::async(meanwhile ? std::launch::async : std::launch::deferred, &PartStream::read, this, 0);
    if (meanwhile) meanwhile(ends_[1] - ends_[0]);
    for (std::size_t i = 1; i < ends_.size(); ++i) {
      const Part part = next.get();
      if (i + 1 < ends_.size()) next = std::async(std::launch::async, &PartStream::read, this, i);
      use(part);
    }
  }

  [[nodiscard]] SparseRows entries(double memory_bytes) const {
    const auto require_room = [&](std::size_t count) {
      if (entry_bytes * count > memory_bytes)
        throw InputError("--loss kl holds all values but zeros, at {} bytes each, and --memory has no room for them",
                         entry_bytes);
    };
    require_room(source_.is_sparse() ? source_.starts.back() : 0);
    if (source_.is_sparse()) return source_.read_sparse(0, source_.stored_rows);
    SparseRows all{source_.stored_columns};
    for_each([&](const Part& part) {
      for (std::size_t row = 0; row < part.count; ++row, all.end_row()) {
        for (std::size_t column = 0; column < all.columns; ++column) {
          if (const float value = part.dense.row(row)[column]; value != 0) all.add(column, value);
        }
        require_room(all.values.size());
      }
    });
    return all;
  }

 private:
  [[nodiscard]] Part read(std::size_t index) const {
    Part part{ends_[index], ends_[index + 1] - ends_[index]};
    if (source_.is_sparse()) {
      part.sparse = source_.read_sparse(part.first, part.count);
    } else {
      source_.read_dense(part.first, part.dense = Block::packed(part.count, source_.stored_columns));
    }
    return part;
  }

  MatrixSource source_;
  std::vector<std::size_t> ends_;
};

/// Checks values, and adds up their squares.
class Review {
 public:
  Review(const MatrixSource& source, bool non_negative)
      : squares(source.rows()), source_(source), non_negative_(non_negative) {}

  void add(const Part& part, int threads) {
    for (std::size_t row = 0; row < part.sparse.rows(); ++row) {
      part.sparse.for_each_in(row, [&](std::size_t column, double value) {
        const auto [i, j] =
            source_.is_transposed ? std::pair(column, part.first + row) : std::pair(part.first + row, column);
        check(value, i, j);
        squares[i] += value * value;
      });
    }
    const std::size_t columns = part.dense.columns;
    Team(threads).for_parts(part.dense.rows, 1 + (1 << 18) / (columns + 1),
                            [&](std::size_t first, std::size_t count, int) {
                              for (std::size_t row = first; row < first + count; ++row)
                                squares[part.first + row] = square_of(part.dense.row(row), columns);
                            });
    for (std::size_t row = 0; row < part.dense.rows; ++row) {
      for (std::size_t column = 0; !(squares[part.first + row] < limit * limit) && column < columns; ++column)
        check(part.dense.row(row)[column], part.first + row, column);
    }
  }

  std::vector<double> squares;

 private:
  static constexpr double limit = 1e30;  ///< Sums of larger values would leave single precision.

  /// NaN if a value is refused for its sign.
  [[nodiscard]] double square_of(const float* values, std::size_t count) const {
    constexpr std::size_t lanes = 8;
    std::array<double, lanes> sums{};
    std::size_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += 1.0 * values[i + lane] * values[i + lane];
    }
    for (; i < count; ++i) sums[0] += 1.0 * values[i] * values[i];
    unsigned negative = 0;
    for (i = 0; non_negative_ && i < count; ++i) negative |= values[i] < 0 ? 1 : 0;
    return negative != 0 ? NAN : std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  void check(double value, std::size_t row, std::size_t column) const {
    if (std::abs(value) < limit && (value >= 0 || !non_negative_)) return;
    const std::string place = source_.place ? source_.place(row, column)
                                            : fmt::format("{}: the value at [{}, {}]", source_.name, row, column);
    if (std::isnan(value)) throw InputError("{} is missing (NaN); fill it in, or leave it out", place);
    if (std::abs(value) >= limit) throw InputError("{} is infinite or beyond {:g}", place, limit);
    throw InputError("{} is {:g}, but NMF takes no negative values; set them to 0, or use svd or ica", place, value);
  }

  const MatrixSource& source_;
  bool non_negative_;
};

/// Scales and shifts dense rows, each time that they are read.
struct Shift {
  void apply(const Part& part, int threads) {
    Team(threads).for_parts(
        part.count, 1 + (1 << 18) / part.dense.columns, [&](std::size_t first, std::size_t count, int) {
          for (std::size_t row = first; row < first + count; ++row) {
            float* values = part.dense.row(row);
            const double scale = scale_of(part.first + row);
            if (centring == Centring::row_means) origin[part.first + row] = static_cast<float>(scale * values[0]);
            const float* taken = centring == Centring::mean_row ? origin.data() : &origin[part.first + row];
            const std::size_t step = centring == Centring::mean_row ? 1 : 0;
            for (std::size_t i = 0; i < part.dense.columns; ++i)
              values[i] = static_cast<float>(scale * values[i] - taken[i * step]);
          }
        });
  }

  [[nodiscard]] double scale_of(std::size_t row) const {
    return !unit_rows ? 1 : squares[row] > 0 ? 1 / std::sqrt(squares[row]) : 0;
  }

  /// Learns the origin, from a part that is the first row.
  void start(const Part& first) {
    origin.resize(centring == Centring::mean_row ? first.dense.columns : squares.size());
    for (std::size_t i = 0; centring == Centring::mean_row && i < origin.size(); ++i)
      origin[i] = static_cast<float>(scale_of(0) * first.dense.row(0)[i]);
  }

  Centring centring;
  bool unit_rows;
  std::vector<double> squares{};
  std::vector<float> origin{};
};

/// cuBLAS loads its kernels at their first use, which takes longer than most factorizations' products.
void load_kernels(Algebra& algebra, std::size_t rows, std::size_t columns) {
  constexpr std::size_t width = 32;
  constexpr std::size_t longest = 1 << 15;
  constexpr std::size_t most_values = 1 << 25;
  columns = std::min(columns, longest);
  rows = std::min({rows, longest, most_values / padded(columns)});
  const Block matrix = algebra.zeros(rows, columns);
  const Block left = algebra.zeros(rows, width);
  const Block right = algebra.zeros(columns, width);
  algebra.multiply(matrix, Side::plain, right, left, Output::replace);
  algebra.multiply(matrix, Side::transposed, left, right, Output::replace);
}

}  // namespace

Loaded load(const Workspace& space, const MatrixSource& source, const Loading& loading) {
  const auto [first, end] = space.resources.rank().of(source.stored_rows);
  const std::size_t start = first;
  const double value_bytes = source.is_sparse() ? entry_bytes : 4;
  const auto values = static_cast<double>(source.values_before(end) - source.values_before(first));
  const auto on_device = static_cast<double>(space.algebra().own_memory());
  const bool stays = values * value_bytes <= (on_device > 0 ? on_device / 2 : loading.memory_bytes);
  const bool whole = stays && values * value_bytes <= loading.memory_bytes;
  const double part_bytes = std::min({loading.memory_bytes / 2, 0x1p29, on_device > 0 ? on_device / 4 : 0x1p29});
  const auto stream = std::make_shared<const PartStream>(
      source, first, end, static_cast<std::size_t>(whole ? values : part_bytes / value_bytes));
  const bool shifts = !source.is_sparse() && loading.centring != Centring::none;
  const auto shift = shifts ? std::make_shared<Shift>(Shift{loading.centring, loading.unit_rows}) : nullptr;

  const int threads = space.resources.threads;
  Review given(source, loading.non_negative);
  Review shifted(source, false);
  if (shifts) {
    PartStream(source, 0, 1, 0).for_each([&](const Part& part) {
      Review own(source, false);
      own.add(part, 1);
      shift->squares = own.squares;
      shift->start(part);
    });
  }
  const auto kept = std::make_shared<std::vector<DevicePart>>();
  const auto keep = [&](const Part& part) {
    space.resources.progress("Reading", part.first - start, source.stored_rows / space.resources.rank().count);
    given.add(part, threads);
    if (shifts) {
      std::copy_n(&given.squares[part.first], part.count, &shift->squares[part.first]);
      shift->apply(part, threads);
      shifted.add(part, threads);
    }
    if (stays) kept->emplace_back(space.algebra(), part, start, std::nullopt);
  };
  std::function<void(std::size_t)> meanwhile;
  if (on_device > 0 && !source.is_sparse())
    meanwhile = [&](std::size_t rows) { load_kernels(space.algebra(), rows, source.stored_columns); };
  stream->for_each(keep, meanwhile);
  const auto apply = [&space, stream, kept, shift, threads, start](Side side, const Block& in, const Block& out) {
    for (const DevicePart& part : *kept) part.apply(side, in, out);
    if (!kept->empty()) return;
    stream->for_each([&](const Part& part) {
      if (shift) shift->apply(part, threads);
      DevicePart(space.algebra(), part, start, side).apply(side, in, out);
    });
  };
  Operator matrix =
      over_ranks(space, {end - first, source.stored_columns, apply, values * (source.is_sparse() ? 4 : 1)}, first,
                 source.stored_rows);
  if (!shifts) {
    matrix.entries = [source, limit = loading.memory_bytes] {
      return PartStream(source, 0, source.stored_rows, static_cast<std::size_t>(std::min(limit / 16, 0x1p26)))
          .entries(limit);
    };
  }
  for (Review* review : {&given, &shifted}) sum_over_ranks(space, review->squares);
  if (source.is_transposed) matrix = transposed(matrix);
  set_row_squares(matrix, shifts ? shifted.squares : given.squares);
  if (shifts) {
    std::vector<double> origin(shift->origin.begin(), shift->origin.end());
    if (loading.centring == Centring::row_means) sum_over_ranks(space, origin);
    return {matrix, std::move(given.squares), {origin.begin(), origin.end()}};
  }
  return {loading.unit_rows ? unit_rows(space, matrix) : matrix, std::move(given.squares)};
}

}  // namespace metavox
