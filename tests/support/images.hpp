#pragma once
// NIfTI files read by the reference library and made byte by byte, apart from the code under test.

#include <nifti2_io.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/model/affine.hpp"
#include "kernels/common/brick.hpp"

namespace metavox::test {

struct StoredImage {
  explicit StoredImage(const std::string& path) : header(nifti_image_read(path.c_str(), 1), nifti_image_free) {
    if (!header) throw std::runtime_error("the NIfTI library cannot read " + path);
    size = {static_cast<int>(header->nx), static_cast<int>(header->ny), static_cast<int>(header->nz)};
    for (std::int64_t i = 0; i < header->nvox; ++i) {
      values.push_back(header->datatype == DT_INT32 ? 1.0 * static_cast<int*>(header->data)[i]
                                                    : static_cast<float*>(header->data)[i]);
    }
  }

  static Vec3 apply(const nifti_dmat44& matrix, const Vec3& point) {
    Vec3 result{};
    for (int i = 0; i < 3; ++i)
      result[i] = dot({matrix.m[i][0], matrix.m[i][1], matrix.m[i][2]}, point) + matrix.m[i][3];
    return result;
  }

  [[nodiscard]] Vec3 mm(std::size_t index) const {
    const auto [x, y, z] = from_flat_index(static_cast<int>(index), size);
    return apply(header->sto_xyz, {1.0 * x, 1.0 * y, 1.0 * z});
  }

  [[nodiscard]] double at(const Vec3& point) const {
    const auto [x, y, z] = apply(header->sto_ijk, point);
    const auto nearest = [](double value) { return static_cast<int>(std::lround(value)); };
    return values.at(flat_index({nearest(x), nearest(y), nearest(z)}, size));
  }

  std::unique_ptr<nifti_image, void (*)(nifti_image*)> header;
  Int3 size{};
  std::vector<double> values;
};

template <class Header = nifti_1_header>
Header nifti_header(const Int3& size, const Affine& affine, int datatype) {
  Header header{};
  header.sizeof_hdr = sizeof header;
  std::memcpy(header.magic, sizeof header == 348 ? "n+1\0    " : "n+2\0\r\n\032\n", sizeof header.magic);
  header.vox_offset = sizeof header + 4;
  header.datatype = static_cast<short>(datatype);
  header.sform_code = NIFTI_XFORM_MNI_152;
  header.dim[0] = 3;
  std::copy(size.begin(), size.end(), header.dim + 1);
  std::copy_n(affine.rows[0].begin(), 4, header.srow_x);
  std::copy_n(affine.rows[1].begin(), 4, header.srow_y);
  std::copy_n(affine.rows[2].begin(), 4, header.srow_z);
  return header;
}

template <class Header, class T>
std::string nifti_bytes(Header header, std::vector<T> values, bool big_endian = false) {
  if (big_endian) {
    swap_nifti_header(&header, sizeof header == 348 ? 1 : 2);
    nifti_swap_Nbytes(static_cast<std::int64_t>(values.size()), sizeof(T), values.data());
  }
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(4, '\0') +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace metavox::test
