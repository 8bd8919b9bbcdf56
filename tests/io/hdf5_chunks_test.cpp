#include "io/formats/hdf5_chunks.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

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
  hdf5::ParallelRows(hdf5::Reader(path), "x", columns, 3).read(first, end, H5T_NATIVE_FLOAT, values.data());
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
  for (const std::size_t width : {1, 4, 8}) {
    const hdf5::ChunkFilters filters{width, true, true};
    std::string stored = filters.packed(chunk), found(chunk.size(), '\0');
    ASSERT_TRUE(filters.unpack(stored, found));
    EXPECT_EQ(found, chunk);
  }
}

}  // namespace
}  // namespace metavox::test
