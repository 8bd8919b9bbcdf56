#include "io/foci/corpus.hpp"

#include <numeric>

#include "io/formats/hdf5_writer.hpp"
#include "tests/support/reading.hpp"

namespace metavox::test {
namespace {

class CorpusFile : public ReadingTest {
 protected:
  using Datasets = std::map<std::string, std::vector<double>>;

  /// The least that the layout asks for, with some datasets changed. All are written as doubles.
  static std::string minimal(Datasets changes = {}, int version = 1) {
    changes.merge(
        Datasets{{"experiments/first_focus", {0, 1, 2}}, {"foci/xyz", {1, 2, 3, 4, 5, 6}}, {"foci/space", {1, 2}}});
    hdf5::Writer writer(corpus_format, version, 1);
    for (const auto& [path, values] : changes)
      writer.write<double>(path, values, {.columns = path == "foci/xyz" ? 3U : 0U});
    return std::move(writer).finish();
  }

  std::string edited(const std::function<void(hid_t)>& edit) {
    const std::string path = file("edited", minimal());
    edit(hdf5::Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)));
    return text_of(path);
  }

  /// 3,000 experiments of 7 foci, so that every dataset of foci has several chunks.
  static Literature long_literature() {
    Literature literature;
    for (int i = 0; i < 3000; ++i) {
      Experiment& experiment = literature.experiments.emplace_back();
      experiment.name = "experiment " + std::to_string(i);
      experiment.paper = std::make_shared<const Paper>();
      for (int j = 0; j < 7; ++j) experiment.foci.push_back({.mm{i / 32.0, -1.0 * j, 1}, .space = Space::mni});
    }
    return literature;
  }
};

TEST_F(CorpusFile, NeedsOnlyCoordinatesAndTheirRangesOfAnyNumericType) {
  EXPECT_THAT(read(minimal()), ElementsAre("|0|1 2 3 MNI", "|0|4 5 6 Tal"));
}

TEST_F(CorpusFile, ReadsRowsAcrossChunksAndNoChunkThatIsNotNeeded) {
  const Literature literature = long_literature();
  const std::string path = file("c.h5", corpus_bytes(literature, 2));
  EXPECT_EQ(briefs(read_paths({path})), briefs(literature));

  haddr_t address = 0;
  {
    const hdf5::Handle h5(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    const std::array<hsize_t, 2> middle{10240, 0};
    hdf5::check(H5Dget_chunk_info_by_coord(hdf5::Handle(H5Dopen2(h5, "foci/xyz", H5P_DEFAULT)), middle.data(), nullptr,
                                           &address, nullptr));
  }
  std::string bytes = text_of(path);
  bytes[address + 20] ^= 1;
  const auto source = open_corpus(file("damaged.h5", bytes));
  std::vector<std::string> seen;
  source->for_each(Rows{18, 2999}, Parts::all(),
                   [&](std::uint32_t, const Experiment& experiment) { seen.push_back(brief(experiment)); });
  EXPECT_THAT(seen, ElementsAre(brief(literature.experiments[18]), brief(literature.experiments[2999])));
  source->for_each(source->all_rows(), {.identity = true}, [](auto, const auto&) {});
  EXPECT_THAT([&] { source->for_each(source->all_rows(), {.foci = true}, [](auto, const auto&) {}); },
              refuses("checksum"));
}

TEST_F(CorpusFile, HoldsNoTimeSoTheSameContentGivesTheSameBytes) {
  const hdf5::Handle h5(H5Fopen(file("c.h5", minimal()).c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  for (const char* path : {"/", "/foci", "/foci/xyz"}) {
    const hdf5::Handle object(H5Oopen(h5, path, H5P_DEFAULT));
    H5O_info_t info{};
#if H5_VERSION_GE(1, 12, 0)
    hdf5::check(H5Oget_info3(object, &info, H5O_INFO_TIME));
#else
    hdf5::check(H5Oget_info2(object, &info, H5O_INFO_TIME));
#endif
    EXPECT_EQ(info.ctime, 0) << path;
  }
}

TEST_F(CorpusFile, NoFlippedBitChangesTheContentUnnoticed) {
  const std::string good = minimal();
  const std::vector<std::string> expected = read(good);
  int refused = 0;
  for (std::size_t at = 8; at < good.size(); at += 7) {
    std::string bytes = good;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << at % 8);
    try {
      EXPECT_EQ(read(bytes), expected) << at;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(CorpusFile, ForeignNewerAndInconsistentFilesAreRefused) {
  const auto link_outside = [](hid_t h5) {
    H5Lcreate_external("other.h5", "/x", h5, "experiments/subjects", H5P_DEFAULT, H5P_DEFAULT);
  };
  const auto declare_huge = [](hid_t h5) {
    const hsize_t size = 1ULL << 40;
    const hdf5::Handle space(H5Screate_simple(1, &size, nullptr));
    const hdf5::Handle dataset(
        H5Dcreate2(h5, "foci/sign", H5T_NATIVE_INT8, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  };
  expect_refusals({
      {minimal().substr(0, minimal().size() - 1), "truncated"},
      {hdf5::Writer("metavox result", 1, 1).finish(), "not a metavox corpus"},
      {minimal({}, 2), "format version 2"},
      {hdf5::Writer(corpus_format, 1, 1).finish(), "/experiments/first_focus is missing"},
      {minimal({{"experiments/first_focus", {0, 1}}}), "does not cover"},
      {minimal({{"experiments/first_focus", {0, 2, 1, 2}}}), "does not rise"},
      {minimal({{"experiments/first_focus", {0, 9, 1, 2}}}), "out of range"},
      {minimal({{"foci/xyz", {1, 2, 3, 4, NAN, 6}}}), "row 1 of /foci/xyz"},
      {minimal({{"foci/space", {1, 7}}}), "unknown code"},
      {minimal({{"foci/space", {1}}}), "has 1 items, not 2"},
      {minimal({{"experiments/subjects", {5, -1}}}), "subjects is out of range"},
      {edited(link_outside), "is a link"},
      {edited(declare_huge), "larger than the file could hold"},
  });
}

}  // namespace
}  // namespace metavox::test
