#include "io/formats/hdf5_chunks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>

#include "io/formats/gzip.hpp"
#include "kernels/common/portable.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::hdf5 {
namespace {

/// Each thread holds two chunks.
constexpr double max_chunk_bytes = 1 << 24;

/// As HDF5 computes it: over big-endian 16-bit words, in ones' complement.
std::uint32_t fletcher32(std::string_view bytes) {
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;  // No chunk of max_chunk_bytes overflows it.
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    sum +=
        static_cast<std::uint8_t>(bytes[i]) << 8 | (i + 1 < bytes.size() ? static_cast<std::uint8_t>(bytes[i + 1]) : 0);
    sum_of_sums += sum;
  }
  const auto fold = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(value == 0 ? 0 : (value - 1) % 0xFFFF + 1);
  };
  return fold(sum_of_sums) << 16 | fold(sum);
}

/// Shuffled, a chunk has all first bytes of its elements, then all second bytes, and so on.
template <std::size_t Width, bool Undoes>
void shuffle(std::string_view bytes, char* __restrict to) {
  const std::size_t count = bytes.size() / Width;
  const char* from = bytes.data();
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < Width; ++byte)
      to[Undoes ? i * Width + byte : byte * count + i] = from[Undoes ? byte * count + i : i * Width + byte];
  }
}

/// `spare` has the chunk's size afterwards.
template <bool Undoes>
void shuffle(std::size_t width, std::string& chunk, std::string& spare) {
  if (width == 1) return;
  spare.resize(chunk.size());
  (width == 2 ? shuffle<2, Undoes> : width == 4 ? shuffle<4, Undoes> : shuffle<8, Undoes>)(chunk, spare.data());
  std::swap(chunk, spare);
}

using Extent = std::vector<hsize_t>;
using Convert = void (*)(const char* from, std::size_t count, char* to);

std::size_t width_of(hid_t dataset) { return H5Tget_size(Handle(H5Dget_type(dataset))); }

template <class From>
void to_floats(const char* from, std::size_t count, char* to) {
  std::transform(reinterpret_cast<const From*>(from), reinterpret_cast<const From*>(from) + count,
                 reinterpret_cast<float*>(to), [](From value) { return static_cast<float>(value); });
}

/// Null for any that is left to the library.
Convert conversion(hid_t stored, hid_t wanted) {
  const std::map<hid_t, Convert> known{
      {H5T_NATIVE_DOUBLE, to_floats<double>},        {H5T_NATIVE_INT8, to_floats<std::int8_t>},
      {H5T_NATIVE_UINT8, to_floats<std::uint8_t>},   {H5T_NATIVE_INT16, to_floats<std::int16_t>},
      {H5T_NATIVE_UINT16, to_floats<std::uint16_t>}, {H5T_NATIVE_INT32, to_floats<std::int32_t>},
      {H5T_NATIVE_UINT32, to_floats<std::uint32_t>}, {H5T_NATIVE_INT64, to_floats<std::int64_t>}};
  const auto found = std::ranges::find_if(known, [&](const auto& own) { return H5Tequal(stored, own.first) > 0; });
  return found != known.end() && H5Tequal(wanted, H5T_NATIVE_FLOAT) > 0 ? found->second : nullptr;
}

bool fetch(hid_t dataset, const Extent& corner, std::size_t most, std::string& stored) {
  static std::mutex library;
  const std::scoped_lock lock(library);
  silence();
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(dataset, corner.data(), &size) < 0 || size == 0 || size > most) return false;
  stored.resize(size);
  std::uint32_t skipped_filters = 0;
#if H5_VERS_MAJOR >= 2
  std::size_t room = size;
  const herr_t status = H5Dread_chunk2(dataset, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data(), &room);
#else
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data());
#endif
  return status >= 0 && skipped_filters == 0;
}

/// The chunks that hold some rows of a dataset.
class ChunkGrid {
 public:
  ChunkGrid(Extent shape, Extent chunk, std::size_t first, std::size_t end)
      : end_(std::move(shape)), chunk_(std::move(chunk)), first_(first), counts_(end_.size()) {
    end_[0] = end;
    std::ranges::transform(end_, chunk_, counts_.begin(), divide_up<hsize_t>);
    counts_[0] -= first / chunk_[0];
  }

  [[nodiscard]] std::size_t size() const { return std::ranges::fold_left(counts_, hsize_t{1}, std::multiplies()); }

  [[nodiscard]] Extent corner(std::size_t index) const {
    Extent place(chunk_.size());
    for (std::size_t axis = place.size(); axis-- > 0; index /= counts_[axis])
      place[axis] = (index % counts_[axis] + (axis == 0 ? first_ / chunk_[0] : 0)) * chunk_[axis];
    return place;
  }

  /// Calls copy(offset in the chunk, offset in the rows, count) for each run of a chunk's wanted values.
  template <class Copy>
  void for_each_run(const Extent& corner, Copy copy, std::size_t axis = 0, std::size_t from = 0,
                    std::size_t to = 0) const {
    const std::size_t origin = axis == 0 ? first_ : 0;
    const std::size_t low = std::max<std::size_t>(corner[axis], origin);
    const std::size_t count = std::min(corner[axis] + chunk_[axis], end_[axis]) - low;
    from = from * chunk_[axis] + low - corner[axis];
    to = to * end_[axis] + low - origin;
    const std::span inner = std::span(chunk_).subspan(axis + 1);
    if (std::ranges::equal(inner, std::span(end_).subspan(axis + 1))) {
      const std::size_t each = std::ranges::fold_left(inner, hsize_t{1}, std::multiplies());
      return copy(from * each, to * each, count * each);
    }
    for (std::size_t i = 0; i < count; ++i) for_each_run(corner, copy, axis + 1, from + i, to + i);
  }

 private:
  Extent end_, chunk_;
  std::size_t first_;
  Extent counts_;
};

}  // namespace

std::optional<ChunkFilters> ChunkFilters::of(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  const int count = check(H5Pget_nfilters(creation));
  int used = 0;
  unsigned setting = 0;
  const auto next_is = [&](H5Z_filter_t filter) {
    unsigned flags = 0;
    std::size_t settings = 1;
    if (used == count || H5Pget_filter2(creation, used, &flags, &settings, &setting, 0, nullptr, nullptr) != filter)
      return false;
    ++used;
    return true;
  };
  const std::size_t width = next_is(H5Z_FILTER_SHUFFLE) ? setting : 1;
  if (!std::has_single_bit(width) || width > 8 || (width > 1 && width != width_of(dataset))) return std::nullopt;
  const ChunkFilters filters{width, next_is(H5Z_FILTER_DEFLATE), next_is(H5Z_FILTER_FLETCHER32)};
  return used == count ? std::optional(filters) : std::nullopt;
}

void ChunkFilters::add_to(hid_t creation) const {
  if (shuffled_width > 1) check(H5Pset_shuffle(creation));
  if (deflates) check(H5Pset_deflate(creation, 1));
  if (checks) check(H5Pset_fletcher32(creation));
}

std::string ChunkFilters::packed(std::string chunk) const {
  std::string spare;
  shuffle<false>(shuffled_width, chunk, spare);
  if (deflates) chunk = zlib_pack(chunk);
  if (!checks) return chunk;
  const std::uint32_t checksum = fletcher32(chunk);
  return chunk.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

bool ChunkFilters::unpack(std::string& stored, std::string& chunk) const {
  if (checks) {
    std::uint32_t checksum = 0;
    if (stored.size() < sizeof checksum) return false;
    stored.copy(reinterpret_cast<char*>(&checksum), sizeof checksum, stored.size() - sizeof checksum);
    stored.resize(stored.size() - sizeof checksum);
    if (checksum != fletcher32(stored)) return false;
  }
  if (!zlib_unpack(stored, chunk)) return false;
  shuffle<true>(shuffled_width, chunk, stored);
  return true;
}

std::vector<hsize_t> shape_of(hid_t dataset) {
  Extent shape(H5S_MAX_RANK);
  shape.resize(check(H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), shape.data(), nullptr)));
  return shape;
}

std::vector<hsize_t> chunk_shape_of(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  Extent shape(H5S_MAX_RANK);
  shape.resize(H5Pget_layout(creation) == H5D_CHUNKED ? check(H5Pget_chunk(creation, H5S_MAX_RANK, shape.data())) : 0);
  return shape;
}

bool unpack_rows(hid_t dataset, std::size_t first, std::size_t end, hid_t type, void* values, int threads) {
  const std::optional<ChunkFilters> filters = ChunkFilters::of(dataset);
  if (!filters || !filters->deflates) return false;
  const Extent shape = shape_of(dataset);
  const Extent chunk = chunk_shape_of(dataset);
  const std::size_t width = width_of(dataset);
  const double bytes = std::ranges::fold_left(chunk, static_cast<double>(width), std::multiplies());
  if (shape.empty() || chunk.size() != shape.size() || bytes == 0 || bytes > max_chunk_bytes) return false;
  const Handle stored_type(H5Dget_type(dataset));
  const bool is_same = H5Tequal(stored_type, type) > 0;
  const Convert convert = is_same ? nullptr : conversion(stored_type, type);
  if (first >= end || end > shape[0] || (!is_same && convert == nullptr)) return false;

  const ChunkGrid grid(shape, chunk, first, end);
  std::vector<std::array<std::string, 2>> buffers(threads);
  std::atomic<bool> is_whole = true;
  parallel_for(threads, grid.size(), [&](std::size_t i, int thread) {
    if (!is_whole) return;
    auto& [stored, own] = buffers[thread];
    own.resize(static_cast<std::size_t>(bytes));
    const Extent corner = grid.corner(i);
    if (!fetch(dataset, corner, 2 * own.size() + 1024, stored) || !filters->unpack(stored, own)) {
      is_whole = false;
      return;
    }
    char* const out = static_cast<char*>(values);
    grid.for_each_run(corner, [&](std::size_t from, std::size_t to, std::size_t count) {
      is_same ? void(std::memcpy(out + to * width, &own[from * width], count * width))
              : convert(&own[from * width], count, out + to * sizeof(float));
    });
  });
  return is_whole;
}

}  // namespace metavox::hdf5
