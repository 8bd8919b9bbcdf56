#include "io/formats/nifti.hpp"

#include <random>

#include "tests/support/fixtures.hpp"
#include "tests/support/images.hpp"

namespace metavox::test {
namespace {

class Nifti : public InScratch {
 protected:
  Mask read(const std::string& bytes, const std::string& name = "mask.nii") {
    return read_mask(file(name, bytes), files, {}, 2);
  }

  InputFiles files;
  nifti_1_header tiny = nifti_header({2, 2, 1}, {}, DT_FLOAT32);
  std::vector<float> three_of_four{1, 0, -2, 0.5};
};

TEST_F(Nifti, MapsComeBackInEachOfTheFortyEightOrientations) {
  const Int3 size{70, 45, 50};  // More than one compressed part.
  std::mt19937 random(1);
  std::vector<std::uint8_t> inside(std::size_t{70} * 45 * 50);
  for (auto& value : inside) value = random() % 8 == 0 ? 0 : 1;
  const auto code = [](const Vec3& mm) { return 1e6 + mm[0] + 300 * mm[1] + 3000 * mm[2]; };
  Int3 order{0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      Affine affine{{}};
      for (int axis = 0; axis < 3; ++axis) {
        affine.rows[order[axis]][axis] = (flips >> axis & 1) != 0 ? -1 - axis : 1 + axis;
        affine.rows[axis][3] = 7 - axis;
      }
      const Mask mask = read(nifti_bytes(nifti_header(size, affine, DT_UINT8), inside));
      ASSERT_TRUE(mask.grid().to_mm.rows[0][0] > 0 && mask.grid().to_mm.rows[1][1] > 0 &&
                  mask.grid().to_mm.rows[2][2] > 0);
      std::vector<double> codes;
      mask.for_each([&](std::uint32_t, const Int3& voxel) { codes.push_back(code(mask.grid().centre(voxel))); });
      write_volumes(at("map.nii.gz"), mask,
                    std::array{Volume::of(Volume::Meaning::p, [&](std::size_t i) { return codes[i]; })}, 2);

      const StoredImage image(at("map.nii.gz"));
      ASSERT_EQ(image.size, size);
      ASSERT_EQ(StoredImage::apply(image.header->sto_xyz, {1, 2, 3}), affine({1, 2, 3}));
      ASSERT_LT(squared_distance(StoredImage::apply(image.header->qto_xyz, {1, 2, 3}), affine({1, 2, 3})), 1e-5);
      for (std::size_t i = 0; i < inside.size(); ++i)
        ASSERT_EQ(image.values[i], inside[i] != 0 ? code(image.mm(i)) : 1);
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_F(Nifti, ReadsBothVersionsInBothByteOrders) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(read(nifti_bytes(tiny, std::vector<float>{1, -0.0F, NAN, 0.5}, big_endian)).size(), 2);
    const auto header = nifti_header<nifti_2_header>({2, 2, 1}, {}, DT_INT16);
    EXPECT_EQ(read(nifti_bytes(header, std::vector<short>{0, 256, 1, 0}, big_endian)).size(), 2);
  }
}

TEST_F(Nifti, DataFollowAHeaderWhoseOffsetWasLeftAtZero) {
  const auto expect_unshifted = [&](auto header) {
    header.vox_offset = 0;
    EXPECT_EQ(parse_image(nifti_bytes(header, three_of_four), "map.nii", {}).values, three_of_four);
  };
  expect_unshifted(tiny);
  expect_unshifted(nifti_header<nifti_2_header>({2, 2, 1}, {}, DT_FLOAT32));
}

TEST_F(Nifti, AppliesScalingUnitsAndTheQform) {
  tiny.scl_slope = 2;
  tiny.scl_inter = -1;
  tiny.sform_code = 0;
  tiny.qform_code = NIFTI_XFORM_TALAIRACH;
  tiny.xyzt_units = NIFTI_UNITS_MICRON;
  std::ranges::fill(tiny.pixdim, 500.0F);
  const Mask mask = read(nifti_bytes(tiny, std::vector<float>{0.5, 0.5, 0, 0.5}));
  EXPECT_EQ(mask.size(), 1);
  EXPECT_TRUE(mask.contains({0, 0.5, 0}));
  EXPECT_EQ(mask.grid().space, Space::talairach);
}

TEST_F(Nifti, ReadsAPairByEitherName) {
  tiny.magic[1] = 'i';
  tiny.vox_offset = 0;
  const std::string bytes = nifti_bytes(tiny, three_of_four);
  file("pair.img", bytes.substr(352));
  EXPECT_EQ(read(bytes.substr(0, 348), "pair.hdr").size(), 3);
  EXPECT_EQ(read_mask(at("pair.img"), files, {}, 1).size(), 3);
}

TEST_F(Nifti, NamesWhatIsWrongWithAFile) {
  const std::string good = nifti_bytes(tiny, three_of_four);
  const auto changed = [&](auto change) {
    nifti_1_header header = tiny;
    change(header);
    return nifti_bytes(header, three_of_four);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is not a NIfTI file"},
      {std::string(400, 'x'), "is not a NIfTI file"},
      {good.substr(0, 200), "truncated"},
      {good.substr(0, good.size() - 1), "is truncated: it has 367 bytes of 368"},
      {nifti_bytes(tiny, std::vector<float>(4)), "the mask is empty"},
      {changed([](auto& h) { h.sform_code = 0; }), "neither an sform nor a qform"},
      {changed([](auto& h) { h.srow_y[1] = 0; }), "singular"},
      {changed([](auto& h) { h.srow_y[3] = NAN; }), "absurd"},
      {changed([](auto& h) { h.dim[2] = 30000; }), "30000 voxels wide"},
      {changed([](auto& h) { h.dim[0] = h.dim[4] = 4; }), "several volumes"},
      {changed([](auto& h) { h.datatype = 77; }), "damaged"},
      {changed([](auto& h) { h.datatype = DT_RGB24; }), "cannot be of type"},
      {changed([](auto& h) { h.magic[0] = 0; }), "Analyze"},
  };
  for (const auto& entry : cases) EXPECT_THAT([&] { read(entry.first); }, refuses(entry.second));
  EXPECT_THAT([&] { read_mask(at("absent.nii"), files, {}, 1); }, refuses("No such file"));
}

}  // namespace
}  // namespace metavox::test
