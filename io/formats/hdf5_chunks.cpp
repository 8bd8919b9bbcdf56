#include "io/formats/hdf5_chunks.hpp"

#include <algorithm>
#include <cstring>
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
  (width == 4 ? shuffle<4, Undoes> : shuffle<8, Undoes>)(chunk, spare.data());
  std::swap(chunk, spare);
}

std::optional<ChunkFilters> filters_of(hid_t creation, std::size_t width) {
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
  const bool shuffles = next_is(H5Z_FILTER_SHUFFLE);
  if (shuffles && setting != width) return std::nullopt;
  const ChunkFilters filters{shuffles ? width : 1, next_is(H5Z_FILTER_DEFLATE), next_is(H5Z_FILTER_FLETCHER32)};
  return used == count && filters.deflates ? std::optional(filters) : std::nullopt;
}

}  // namespace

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

ParallelRows::ParallelRows(const Reader& file, const std::string& path, std::size_t columns, int threads)
    : rows_(file, path, columns),
      dataset_(file.dataset(path)),
      columns_(std::max<std::size_t>(columns, 1)),
      threads_(threads) {
  const Handle creation(H5Dget_create_plist(dataset_));
  if (H5Pget_layout(creation) != H5D_CHUNKED) return;
  check(H5Pget_chunk(creation, columns == 0 ? 1 : 2, chunk_.data()));
  const std::size_t width = H5Tget_size(Handle(H5Dget_type(dataset_)));
  const double bytes = 1.0 * chunk_[0] * chunk_[1] * width;
  if (bytes > 0 && bytes <= max_chunk_bytes) filters_ = filters_of(creation, width);
}

void ParallelRows::read(std::size_t first, std::size_t end, hid_t type, void* values) const {
  const Handle stored(H5Dget_type(dataset_));
  const bool narrows = H5Tequal(stored, H5T_NATIVE_DOUBLE) > 0 && H5Tequal(type, H5T_NATIVE_FLOAT) > 0;
  const bool suits = filters_ && first < end && end <= size() && (narrows || H5Tequal(stored, type) > 0);
  // Where a chunk is missing or damaged, the library fills it or names the fault.
  if (!suits || !unpack(first, end, narrows, static_cast<char*>(values))) rows_.read(first, end, type, values);
}

bool ParallelRows::fetch(const Extent& corner, std::size_t most, std::string& stored) const {
  static std::mutex library;
  const std::scoped_lock lock(library);
  silence();
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(dataset_, corner.data(), &size) < 0 || size == 0 || size > most) return false;
  stored.resize(size);
  std::uint32_t skipped_filters = 0;
#if H5_VERS_MAJOR >= 2
  std::size_t room = size;
  const herr_t status = H5Dread_chunk2(dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data(), &room);
#else
  const herr_t status = H5Dread_chunk(dataset_, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data());
#endif
  return status >= 0 && skipped_filters == 0;
}

bool ParallelRows::unpack(std::size_t first, std::size_t end, bool narrows, char* values) const {
  const std::size_t width = narrows ? sizeof(double) : sizeof(float);
  const std::size_t across = divide_up<std::size_t>(columns_, chunk_[1]);
  const std::size_t bands = divide_up<std::size_t>(end, chunk_[0]) - first / chunk_[0];
  std::vector<std::array<std::string, 2>> buffers(threads_);
  std::atomic<bool> is_whole = true;
  parallel_for(threads_, bands * across, [&](std::size_t i, int thread) {
    auto& [stored, chunk] = buffers[thread];
    chunk.resize(chunk_[0] * chunk_[1] * width);
    const Extent corner{(first / chunk_[0] + i / across) * chunk_[0], i % across * chunk_[1]};
    if (!is_whole || !fetch(corner, 2 * chunk.size() + 1024, stored) || !filters_->unpack(stored, chunk)) {
      is_whole = false;
      return;
    }
    const std::size_t low = std::max<std::size_t>(first, corner[0]);
    const std::size_t high = std::min<std::size_t>(end, corner[0] + chunk_[0]);
    // Whole rows follow one another, and are copied as one.
    const std::size_t together = chunk_[1] == columns_ ? high - low : 1;
    const std::size_t count = together * std::min<std::size_t>(chunk_[1], columns_ - corner[1]);
    for (std::size_t row = low; row < high; row += together) {
      const char* from = chunk.data() + (row - corner[0]) * chunk_[1] * width;
      char* to = values + ((row - first) * columns_ + corner[1]) * sizeof(float);
      if (narrows) {
        std::copy_n(reinterpret_cast<const double*>(from), count, reinterpret_cast<float*>(to));
      } else {
        std::memcpy(to, from, count * width);
      }
    }
  });
  return is_whole;
}

}  // namespace metavox::hdf5
