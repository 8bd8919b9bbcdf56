#include "io/formats/hdf5_chunks.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "io/formats/hdf5_reader.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr hsize_t rows = 23, columns = 11;

struct Storage {
  hid_t type = H5T_NATIVE_FLOAT;
  std::array<hsize_t, 2> chunk{5, 4};
  bool shuffles = true, checks = true;
  hsize_t written_rows = rows;
};

/// By the library's own filters. Rows that are not written are -1.
std::vector<float> write_matrix(const Path& path, const Storage& storage) {
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  const float fill = -1;
  check(H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &fill));
  check(H5Pset_chunk(creation, 2, storage.chunk.data()));
  if (storage.shuffles) check(H5Pset_shuffle(creation));
  check(H5Pset_deflate(creation, 4));
  if (storage.checks) check(H5Pset_fletcher32(creation));
  const std::array<hsize_t, 2> shape{rows, columns}, start{}, written{storage.written_rows, columns};
  const Handle space(H5Screate_simple(2, shape.data(), nullptr));
  const Handle dataset(H5Dcreate2(file, "x", storage.type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  std::vector<float> values(rows * columns, fill);
  std::generate_n(values.begin(), storage.written_rows * columns,
                  [random = std::mt19937(1)] mutable { return random() % 30'000; });
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, written.data(), nullptr));
  check(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, values.data()));
  return values;
}

std::vector<float> read_rows(const Path& path, std::size_t first, std::size_t end) {
  std::vector<float> values((end - first) * columns, NAN);
  hdf5::Rows(hdf5::Reader(path), "x", columns).read(first, end, H5T_NATIVE_FLOAT, values.data(), 3);
  return values;
}

using ParallelRows = InScratch;

TEST_F(ParallelRows, AreWhatTheLibraryWroteHoweverTheyAreStored) {
  for (const Storage& storage :
       std::vector<Storage>{{},
                            {.chunk = {1, columns}},
                            {.chunk = {7, columns}, .checks = false},
                            {.chunk = {rows, 1}, .shuffles = false},
                            {.type = H5T_NATIVE_DOUBLE},
                            {.type = H5T_NATIVE_DOUBLE, .chunk = {4, columns}, .shuffles = false},
                            {.type = H5T_IEEE_F32BE},
                            {.type = H5T_NATIVE_INT32},
                            {.type = H5T_NATIVE_INT16},
                            {.written_rows = 9}}) {
    const std::vector<float> values = write_matrix(at("x.h5"), storage);
    for (const auto& [first, end] : {std::pair<std::size_t, std::size_t>(0, rows), {3, 4}, {6, 19}, {20, rows}})
      EXPECT_EQ(read_rows(at("x.h5"), first, end),
                std::vector(values.begin() + first * columns, values.begin() + end * columns));
  }
}

TEST_F(ParallelRows, OfAnyRankAndTypeOfNumberAreTheLibrarys) {
  std::mt19937 random(2);
  const std::vector<hid_t> types{H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_INT8,
                                 H5T_NATIVE_UINT8, H5T_NATIVE_INT16,  H5T_NATIVE_UINT16,
                                 H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64};
  for (std::size_t trial = 0; trial < 200; ++trial) {
    const int rank = 1 + static_cast<int>(trial % 5);
    std::vector<hsize_t> shape(rank), chunk(rank);
    std::ranges::generate(shape, [&] { return 1 + random() % 5; });
    // An axis that may grow can have chunks longer than itself.
    std::ranges::transform(shape, chunk.begin(), [&](hsize_t side) { return 1 + random() % (side + 1); });
    const std::vector<hsize_t> unlimited(rank, H5S_UNLIMITED);
    const Handle file(H5Fcreate(at("x.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation, rank, chunk.data()));
    hdf5::ChunkFilters{trial % 2 == 0 ? 4U : 1U, true, trial % 4 < 2}.add_to(creation);
    const Handle space(H5Screate_simple(rank, shape.data(), unlimited.data()));
    const hid_t stored = types[trial % types.size()];
    const Handle dataset(H5Dcreate2(file, "x", stored, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    std::vector<std::int64_t> numbers(H5Sget_simple_extent_npoints(space));
    std::ranges::generate(numbers,
                          [&] { return (static_cast<std::int64_t>(random()) - (1LL << 30)) >> random() % 32; });
    check(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
    check(H5Dflush(dataset));

    const std::size_t first = random() % shape[0], end = first + 1 + random() % (shape[0] - first);
    for (const hid_t type : {stored, H5T_NATIVE_FLOAT}) {
      const std::size_t row = numbers.size() / shape[0] * H5Tget_size(type);
      std::string all(shape[0] * row, '\0'), found((end - first) * row, '?');
      check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()));
      ASSERT_TRUE(hdf5::unpack_rows(dataset, first, end, type, found.data(), 2)) << trial;
      ASSERT_EQ(found, all.substr(first * row, found.size())) << trial;
    }
  }
}

TEST_F(ParallelRows, RefuseAChunkInWhichAnyByteHasChanged) {
  const Path path = at("x.h5");
  for (const bool checks : {false, true}) {
    write_matrix(path, {.checks = checks});
    haddr_t address = 0;
    hsize_t size = 0;
    const std::array<hsize_t, 2> corner{5, 4};
    check(H5Dget_chunk_info_by_coord(hdf5::Reader(path).dataset("x"), corner.data(), nullptr, &address, &size));
    const std::string sound = read_file(path, SIZE_MAX);
    for (std::size_t i = address; i < address + size; ++i) {
      std::string damaged = sound;
      damaged[i] = static_cast<char>(~damaged[i]);
      std::filesystem::remove(path);
      write_file(path, damaged);
      EXPECT_THROW(read_rows(path, 0, rows), hdf5::Error) << i - address;
    }
  }
}

TEST(ChunkFilters, UndoWhatTheyPack) {
  std::string chunk(4096, '\0');
  std::iota(chunk.begin(), chunk.end(), 0);
  for (const std::size_t width : {1, 2, 4, 8}) {
    const hdf5::ChunkFilters filters{width, true, true};
    std::string stored = filters.packed(chunk), found(chunk.size(), '\0');
    ASSERT_TRUE(filters.unpack(stored, found));
    EXPECT_EQ(found, chunk);
  }
}

}  // namespace
}  // namespace metavox::test
