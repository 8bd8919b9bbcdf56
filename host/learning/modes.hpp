#pragma once
// Products along one mode of a subject's tensor, whose last mode runs fastest.

#include "host/factor/tensor.hpp"
#include "host/factor/workspace.hpp"

namespace metavox::learning {

/// The sum of the outer products of the tensor's fibres along a mode.
Small mode_scatter(const Tensor& tensor, std::size_t mode);

/// Each fibre along the mode times a matrix, which has a row for each of its indices.
Tensor mode_product(const Tensor& tensor, std::size_t mode, const Small& matrix);

/// A scatter's eigenvectors as columns, by falling value: at most so many, and only until they hold a share of its
/// trace.
Small leading_axes(const Small& scatter, std::size_t most, double share = INFINITY);

/// The longest side whose scatter is decomposed.
inline constexpr std::size_t max_decomposed_side = 1024;

}  // namespace metavox::learning
