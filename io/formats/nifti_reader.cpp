#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "host/errors.hpp"
#include "host/model/preview.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/nifti.hpp"
#include "io/formats/previews.hpp"
#include "io/formats/raw_values.hpp"

namespace metavox {
namespace {

constexpr std::size_t max_bytes = (std::size_t{1} << 32) - 1;

using Header = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

/// The library complains on standard error about a bad size or type, so those are checked first.
template <class Raw>
Header convert_header(std::string_view bytes, const std::string& name, int version,
                      nifti_image* (*convert)(Raw, const char*)) {
  Raw raw{};
  if (bytes.size() < sizeof raw) throw InputError("{}: is truncated inside its NIfTI header", name);
  std::memcpy(&raw, bytes.data(), sizeof raw);
  Raw native = raw;
  if (raw.sizeof_hdr != sizeof raw) swap_nifti_header(&native, version);
  if (native.dim[0] < 1 || native.dim[0] > 7 || nifti_is_valid_datatype(native.datatype) == 0 ||
      !(native.vox_offset >= 0 && static_cast<double>(native.vox_offset) < 1e9)) {
    throw InputError("{}: its NIfTI header is damaged", name);
  }
  for (int axis = 1; axis <= native.dim[0]; ++axis) {
    if (axis > 3 && native.dim[axis] > 1 << 24) throw InputError("{}: its NIfTI header is damaged", name);
    if (axis > 4 && native.dim[axis] > 1)
      throw InputError("{}: holds several volumes in more than four dimensions", name);
    if (axis <= 3 && (native.dim[axis] < 1 || native.dim[axis] > Grid::max_side)) {
      throw InputError("{}: is {} voxels wide; the limits are 1 and {}", name, native.dim[axis], Grid::max_side);
    }
  }
  Header header(convert(raw, nullptr), nifti_image_free);
  if (!header) throw InputError("{}: its NIfTI header is damaged", name);
  header->nifti_type = NIFTI_ONEFILE(raw) ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI1_2;
  // By the standard, data never start within the four bytes after the header. The library lets them.
  if (NIFTI_ONEFILE(raw)) header->iname_offset = std::max<std::int64_t>(header->iname_offset, sizeof raw + 4);
  return header;
}

Header parse_header(std::string_view bytes, const std::string& name) {
  nifti_set_debug_level(0);
  nifti_1_header start{};  // Copied for its alignment.
  const bool long_enough = bytes.size() >= sizeof start;
  if (long_enough) std::memcpy(&start, bytes.data(), sizeof start);
  switch (long_enough ? nifti_header_version(reinterpret_cast<const char*>(&start), sizeof start) : -1) {
    case 1: return convert_header(bytes, name, 1, nifti_convert_n1hdr2nim);
    case 2: return convert_header(bytes, name, 2, nifti_convert_n2hdr2nim);
    case 0: throw InputError("{}: is an Analyze file, which does not tell left from right; convert it to NIfTI", name);
    default: throw InputError("{}: is not a NIfTI file{}", name, long_enough ? "" : ", or is truncated");
  }
}

Grid grid_of(const nifti_image& header, const std::string& name, MaskReading how) {
  const int code = header.sform_code > 0 ? header.sform_code : header.qform_code;
  if (code <= 0) throw InputError("{}: has neither an sform nor a qform, so its place in the brain is unknown", name);
  const double to_mm = header.xyz_units == NIFTI_UNITS_METER ? 1e3 : header.xyz_units == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  const nifti_dmat44& matrix = header.sform_code > 0 ? header.sto_xyz : header.qto_xyz;
  Affine affine;
  bool sane = true;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 4; ++j) sane &= std::abs(affine.rows[i][j] = matrix.m[i][j] * to_mm) < 1e4;
  }
  if (!sane || !(std::abs(affine.determinant()) > 1e-9)) throw InputError("{}: its affine is singular or absurd", name);

  Space named = code == NIFTI_XFORM_TALAIRACH ? Space::talairach
                : code == NIFTI_XFORM_MNI_152 ? Space::mni
                                              : how.fallback;
  if (how.stated != Space::unstated) named = how.stated;
  Int3 size{};
  for (int axis = 0; axis < 3; ++axis) size[axis] = axis < header.ndim ? static_cast<int>(header.dim[axis + 1]) : 1;
  return Grid::from_file(size, affine, named);
}

/// Scaled integers meant as zero miss it by the rounding of the header's two floats.
bool is_scaled_zero(double value, double intercept) { return std::abs(value) <= 1e-6 * std::abs(intercept); }

template <class T>
Mask threshold(const nifti_image& header, const Grid& grid, const char* data, std::span<const double> labels,
               int threads) {
  const bool swapped = header.byteorder != nifti_short_order();
  const double slope = header.scl_slope == 0 ? 1 : header.scl_slope;
  const double intercept = header.scl_slope == 0 ? 0 : header.scl_inter;
  const Grid::FileLayout layout = grid.file_layout();
  const auto is_inside = [=](const char* voxel) {
    const T stored = raw_value<T>(voxel, swapped);
    if (!labels.empty())
      return std::ranges::contains(labels, std::round(static_cast<double>(stored) * slope + intercept));
    return intercept == 0 ? stored > 0 || stored < 0
                          : !std::isnan(static_cast<double>(stored)) &&
                                !is_scaled_zero(static_cast<double>(stored) * slope + intercept, intercept);
  };
  const auto filter = [&](int y, int z, std::span<std::uint8_t> inside) {
    const char* voxel = data + layout(0, y, z) * sizeof(T);
    const std::ptrdiff_t step = layout.strides[0] * static_cast<std::ptrdiff_t>(sizeof(T));
    for (std::ptrdiff_t x = 0; std::uint8_t& flag : inside) flag = is_inside(voxel + step * x++) ? 1 : 0;
  };
  return {grid, filter, threads};
}

template <class T>
Image decode(const nifti_image& header, const Grid& grid, const char* data) {
  const bool swapped = header.byteorder != nifti_short_order();
  const double slope = header.scl_slope == 0 ? 1 : header.scl_slope;
  const double intercept = header.scl_slope == 0 ? 0 : header.scl_inter;
  const Grid::FileLayout layout = grid.file_layout();
  Image image{grid, std::vector<float>(std::size_t{1} * grid.size[0] * grid.size[1] * grid.size[2])};
  if (std::is_same_v<T, float> && !swapped && slope == 1 && intercept == 0 && grid.file_axis == Grid().file_axis &&
      grid.flipped == Grid().flipped) {
    std::memcpy(image.values.data(), data, image.values.size() * sizeof(float));
    return image;
  }
  float* out = image.values.data();
  for (int z = 0; z < grid.size[2]; ++z) {
    for (int y = 0; y < grid.size[1]; ++y) {
      for (int x = 0; x < grid.size[0]; ++x) {
        const double value =
            static_cast<double>(raw_value<T>(data + layout(x, y, z) * sizeof(T), swapped)) * slope + intercept;
        *out++ = is_scaled_zero(value, intercept) ? 0 : static_cast<float>(value);
      }
    }
  }
  return image;
}

std::size_t volumes_in(const nifti_image& header) { return header.ndim < 4 ? 1 : std::max<std::int64_t>(header.nt, 1); }

std::size_t volume_bytes(const nifti_image& header, const Grid& grid) {
  return std::size_t{1} * grid.size[0] * grid.size[1] * grid.size[2] * header.nbyper;
}

/// The grid of a file with one volume, and its first voxel's bytes.
std::pair<Grid, const char*> only_volume(const nifti_image& header, std::string_view bytes, const std::string& name,
                                         MaskReading how) {
  if (volumes_in(header) > 1) throw InputError("{}: holds several volumes, where one is needed", name);
  const Grid grid = grid_of(header, name, how);
  const std::size_t needed = header.iname_offset + volume_bytes(header, grid);
  if (bytes.size() < needed) throw InputError("{}: is truncated: it has {} bytes of {}", name, bytes.size(), needed);
  return {grid, bytes.data() + header.iname_offset};
}

/// Returns use(a value of the stored type).
template <class Use>
auto with_type(const nifti_image& header, const std::string& name, Use use) {
  switch (header.datatype) {
    case DT_UINT8: return use(std::uint8_t{});
    case DT_INT8: return use(std::int8_t{});
    case DT_UINT16: return use(std::uint16_t{});
    case DT_INT16: return use(std::int16_t{});
    case DT_UINT32: return use(std::uint32_t{});
    case DT_INT32: return use(std::int32_t{});
    case DT_UINT64: return use(std::uint64_t{});
    case DT_INT64: return use(std::int64_t{});
    case DT_FLOAT32: return use(float{});
    case DT_FLOAT64: return use(double{});
    default: throw InputError("{}: a volume cannot be of type {}", name, nifti_datatype_string(header.datatype));
  }
}

Image image_of(const nifti_image& header, const Grid& grid, const char* data, const std::string& name) {
  if (1.0 * grid.size[0] * grid.size[1] * grid.size[2] > Mask::max_voxels)
    throw InputError("{}: has more than {} voxels", name, Mask::max_voxels);
  return with_type(header, name, [&](auto stored) { return decode<decltype(stored)>(header, grid, data); });
}

Image image_of(const nifti_image& header, std::string_view bytes, const std::string& name, MaskReading how) {
  const auto [grid, data] = only_volume(header, bytes, name, how);
  return image_of(header, grid, data, name);
}

Mask mask_of(const nifti_image& header, std::string_view bytes, const std::string& name, MaskReading how, int threads) {
  const std::pair volume = only_volume(header, bytes, name, how);
  Mask mask = with_type(header, name, [&](auto stored) {
    return threshold<decltype(stored)>(header, volume.first, volume.second, how.labels, threads);
  });
  if (mask.size() == 0 && !how.labels.empty())
    throw InputError("{}: the region is empty: no voxel has such a label", name);
  if (mask.size() == 0) throw InputError("{}: the mask is empty: every voxel is zero or NaN", name);
  return mask;
}

/// The other half of a .hdr and .img pair, or the path itself if it is not `from`.
Path with_extension(const Path& path, std::string_view from, std::string_view to) {
  const bool packed = path.extension() == ".gz";
  Path plain = packed ? Path(path).replace_extension() : path;
  return plain.extension() == from ? plain.replace_extension(to) += packed ? ".gz" : "" : path;
}

Path data_path_of(const nifti_image& header, const Path& header_path) {
  if (header.nifti_type != NIFTI_FTYPE_NIFTI1_2) return header_path;
  Path data_path = with_extension(header_path, ".hdr", ".img");
  if (data_path == header_path)
    throw InputError("{}: is only a header; name the pair .hdr and .img", header_path.string());
  return data_path;
}

std::pair<Header, std::string> read_pair(const Path& path, InputFiles& files) {
  const Path header_path = with_extension(path, ".img", ".hdr");
  std::string bytes = files.read(header_path, max_bytes);
  Header header = parse_header(bytes, header_path.string());
  if (const Path data_path = data_path_of(*header, header_path); data_path != header_path)
    bytes = files.read(data_path, max_bytes);
  return {std::move(header), std::move(bytes)};
}

/// A file that is read in pieces: quickly, if they come in order.
class VolumeStream {
 public:
  VolumeStream(const Path& path, MaskReading how)
      : header_path(with_extension(path, ".img", ".hdr")),
        header(header_of(header_path)),
        data_path(data_path_of(*header, header_path)),
        grid(grid_of(*header, path.string(), how)) {}

  /// Fills `bytes` from an offset in one of the volumes.
  void read(std::size_t volume, std::size_t offset, std::string& bytes) {
    const std::size_t size = volume_bytes(*header, grid);
    const std::size_t first = header->iname_offset + volume * size + offset;
    if (!file_ || place_ > first) {
      file_.emplace(open_for_reading(data_path), data_path.string());
      place_ = 0;
    }
    for (std::size_t count = 0; place_ < first + bytes.size(); place_ += count) {
      count = place_ < first ? std::min(bytes.size(), first - place_) : bytes.size();
      if (file_->read({bytes.data(), count}) < count)
        throw InputError("{}: is truncated in volume {}", data_path.string(), volume + 1);
    }
    if (volume + 1 < volumes_in(*header) || offset + bytes.size() < size) return;
    std::array<char, 1> beyond{};
    file_->read(beyond);  // So that gzip's checksum is reached.
    file_.reset();
  }

  Path header_path;
  Header header;
  Path data_path;
  Grid grid;

 private:
  static Header header_of(const Path& path) {
    std::string start(sizeof(nifti_2_header), '\0');
    start.resize(Unpacker(open_for_reading(path), path.string()).read(start));
    return parse_header(start, path.string());
  }

  std::optional<Unpacker> file_;
  std::size_t place_ = 0;
};

}  // namespace

Mask parse_mask(std::string_view bytes, const std::string& name, MaskReading how, int threads) {
  return mask_of(*parse_header(bytes, name), bytes, name, how, threads);
}

Mask read_mask(const Path& path, InputFiles& files, MaskReading how, int threads) {
  const auto [header, bytes] = read_pair(path, files);
  return mask_of(*header, bytes, path.string(), how, threads);
}

Image parse_image(std::string_view bytes, const std::string& name, MaskReading how) {
  return image_of(*parse_header(bytes, name), bytes, name, how);
}

Image read_image(const Path& path, InputFiles& files, MaskReading how) {
  const auto [header, bytes] = read_pair(path, files);
  return image_of(*header, bytes, path.string(), how);
}

ImageSeries read_series(const Path& path, InputFiles& files, MaskReading how) {
  const auto stream = std::make_shared<VolumeStream>(path, how);
  for (const Path& own : std::set{stream->header_path, stream->data_path}) files.record(own);
  const std::size_t size = volume_bytes(*stream->header, stream->grid);
  if (size > max_bytes) throw InputError("{}: one of its volumes is larger than the limit of 4 GiB", path.string());
  const auto image = [stream, size](std::size_t index) {
    std::string bytes(size, '\0');
    stream->read(index, 0, bytes);
    return image_of(*stream->header, stream->grid, bytes.data(), stream->data_path.string());
  };
  return {stream->grid, volumes_in(*stream->header), image};
}

Previews read_previews(const Path& path, MaskReading how) {
  const auto stream = std::make_shared<VolumeStream>(path, how);
  const auto image = [stream](std::size_t index, std::size_t most_voxels) {
    const Grid& grid = stream->grid;
    const Int3 size = grid.file_size();
    const auto along = static_cast<int>(std::ranges::find(grid.file_axis, 0) - grid.file_axis.begin());
    const Grid plane{{size[0], size[1], 1}};
    std::string bytes(volume_bytes(*stream->header, plane), '\0');
    Pooling pooling(grid, most_voxels);
    for (int k = 0; k < size[2]; ++k) {
      stream->read(index, k * bytes.size(), bytes);
      Image decoded = image_of(*stream->header, plane, bytes.data(), stream->data_path.string());
      if (stream->header->intent_code == NIFTI_INTENT_PVAL) {
        for (float& p : decoded.values) p = p > 0 && p < 1 ? -std::log10(p) : 0;
      }
      for (int j = 0; j < size[1]; ++j) {
        Int3 first{};
        for (int axis = 0; axis < 3; ++axis) {
          const int stored = Int3{0, j, k}[grid.file_axis[axis]];
          first[axis] = grid.flipped[axis] ? grid.size[axis] - 1 - stored : stored;
        }
        pooling.add(first, along, grid.flipped[along] ? -1 : 1,
                    std::span(decoded.values).subspan(j * size[0], size[0]));
      }
    }
    return std::move(pooling).finish();
  };
  const int intent = stream->header->intent_code;
  return {stream->grid, volumes_in(*stream->header), intent == NIFTI_INTENT_LABEL, intent == NIFTI_INTENT_PVAL, image};
}

Grid parse_grid(std::string_view bytes, const std::string& name) {
  return grid_of(*parse_header(bytes, name), name, {});
}

}  // namespace metavox
