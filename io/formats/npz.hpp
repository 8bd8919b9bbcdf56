#pragma once

#include "host/factor/tensor.hpp"
#include "host/model/source.hpp"

namespace metavox {

/// The columns of a matrix that scipy.sparse.save_npz wrote, in CSC, CSR or COO form. It must have this
/// shape. Zeros are dropped, and entries at one place are added. `name` is for messages.
std::vector<TermColumn> read_sparse_npz(std::string_view bytes, const std::string& name, std::size_t rows,
                                        std::size_t columns);

/// The values of a .npy array of real numbers.
std::vector<double> read_npy(std::string_view bytes, const std::string& name);

/// The same with its shape, in single precision.
Tensor read_npy_tensor(std::string_view bytes, const std::string& name);

}  // namespace metavox
