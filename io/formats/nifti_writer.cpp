#include <nifti2_io.h>

#include <algorithm>
#include <cstring>

#include "io/formats/gzip.hpp"
#include "io/formats/nifti.hpp"

namespace metavox {
namespace {

constexpr std::size_t data_offset = 352;  // The header, and four zeros that say there are no extensions.
constexpr std::int64_t voxels_per_part = 1 << 16;

std::string header_bytes(const Grid& grid, Volume::Meaning meaning, std::size_t volumes) {
  // In the order of the enum.
  constexpr std::array<short, 5> intents{NIFTI_INTENT_NONE, NIFTI_INTENT_PVAL, NIFTI_INTENT_ZSCORE,
                                         NIFTI_INTENT_LOG10PVAL, NIFTI_INTENT_LABEL};
  nifti_1_header header{};
  header.sizeof_hdr = sizeof header;
  std::memcpy(header.magic, "n+1", 4);
  header.vox_offset = data_offset;
  header.datatype = meaning == Volume::Meaning::label ? DT_INT32 : DT_FLOAT32;
  header.bitpix = 32;
  header.intent_code = intents.at(static_cast<std::size_t>(meaning));
  header.scl_slope = 1;
  header.xyzt_units = NIFTI_UNITS_MM;
  header.sform_code = header.qform_code = grid.space == Space::talairach ? NIFTI_XFORM_TALAIRACH
                                          : grid.space == Space::unknown ? NIFTI_XFORM_ALIGNED_ANAT
                                                                         : NIFTI_XFORM_MNI_152;
  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1.0F);
  header.dim[0] = volumes > 1 ? 4 : 3;
  header.dim[4] = static_cast<short>(volumes);
  std::ranges::copy(grid.file_size(), header.dim + 1);

  const Affine affine = grid.file_to_mm();
  nifti_dmat44 matrix{};
  const std::array<float*, 3> rows{header.srow_x, header.srow_y, header.srow_z};
  for (int i = 0; i < 3; ++i) {
    std::ranges::copy(affine.rows[i], matrix.m[i]);
    std::ranges::copy(affine.rows[i], rows[i]);
  }
  std::array<double, 10> q{};
  nifti_dmat44_to_quatern(matrix, q.data(), &q[1], &q[2], &q[3], &q[4], &q[5], &q[6], &q[7], &q[8], &q[9]);
  const std::array<float*, 10> fields{&header.quatern_b, &header.quatern_c, &header.quatern_d, &header.qoffset_x,
                                      &header.qoffset_y, &header.qoffset_z, &header.pixdim[1], &header.pixdim[2],
                                      &header.pixdim[3], &header.pixdim[0]};
  for (std::size_t i = 0; i < q.size(); ++i) *fields[i] = static_cast<float>(q[i]);

  std::string bytes(data_offset, '\0');
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

/// The runs that may reach some planes of the file.
std::span<const VoxelRun> runs_near(const Mask& mask, int first_plane, int end_plane) {
  const Grid& grid = mask.grid();
  if (grid.file_axis[2] != 2) return mask.runs();
  const int low = grid.flipped[2] ? grid.size[2] - end_plane : first_plane;
  const auto from = [&](int z) { return std::ranges::lower_bound(mask.runs(), z, {}, &VoxelRun::z); };
  return {from(low), from(low + end_plane - first_plane)};
}

/// The file's elements [begin, end), which are whole planes.
void fill_planes(const Mask& mask, std::span<const VoxelRun> runs, const Volume& volume, std::int64_t begin,
                 std::int64_t end, std::string& bytes) {
  const auto encode = [&](float value) {
    return volume.meaning == Volume::Meaning::label ? static_cast<std::uint32_t>(value)
                                                    : std::bit_cast<std::uint32_t>(value);
  };
  std::vector<std::uint32_t> elements(end - begin, encode(volume.background()));
  std::vector<float> values(mask.grid().size[0]);
  const Grid::FileLayout layout = mask.grid().file_layout();
  const std::int64_t stride = layout.strides[0];
  for (const VoxelRun& run : runs) {
    // The part of the run that lies in these planes: all or none, unless the file's planes cut across x.
    const std::int64_t start = layout(run.x, run.y, run.z);
    const std::int64_t to_near = stride > 0 ? begin - start : start - end + 1;
    const auto steps = [&](std::int64_t distance) {
      return std::min<std::int64_t>(divide_up(std::max<std::int64_t>(distance, 0), std::abs(stride)), run.length);
    };
    const std::int64_t first = steps(to_near);
    const std::int64_t count = steps(to_near + end - begin) - first;
    volume.read(run.first + first, std::span(values).first(count));
    for (std::int64_t i = 0; i < count; ++i) elements[start + (first + i) * stride - begin] = encode(values[i]);
  }
  bytes.assign(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof elements[0]);
}

}  // namespace

void write_volumes(const Path& path, const Mask& mask, std::span<const Volume> volumes, int threads) {
  const Int3 size = mask.grid().file_size();
  const std::int64_t plane = std::int64_t{size[0]} * size[1];
  const int planes_per_part = static_cast<int>(divide_up(voxels_per_part, plane));
  const std::size_t parts_each = divide_up(size[2], planes_per_part);
  const auto make = [&](std::size_t part, std::string& bytes) {
    if (part == 0) {
      bytes = header_bytes(mask.grid(), volumes[0].meaning, volumes.size());
      return;
    }
    const int first = static_cast<int>((part - 1) % parts_each) * planes_per_part;
    const int end = std::min(first + planes_per_part, size[2]);
    fill_planes(mask, runs_near(mask, first, end), volumes[(part - 1) / parts_each], first * plane, end * plane, bytes);
  };
  write_gzip(path, 1 + volumes.size() * parts_each, make, threads);
}

}  // namespace metavox
