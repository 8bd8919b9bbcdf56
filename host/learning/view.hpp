#pragma once

#include <optional>

#include "host/factor/tensor.hpp"
#include "host/learning/cross_validation.hpp"
#include "host/model/grid.hpp"

namespace metavox::learning {

/// One kind of measurement on all subjects. Copies share their values.
struct View {
  enum class Kind {
    numbers,
    categories,  ///< A column of 0 and 1 for each level.
    tensor,      ///< An image or a matrix for each subject.
    edges,       ///< The upper triangle of a network, by rows.
    regions,     ///< A value for each of its nodes.
  };

  [[nodiscard]] std::size_t subjects() const { return data.shape[0]; }
  [[nodiscard]] std::span<const std::size_t> shape() const { return std::span(data.shape).subspan(1); }
  [[nodiscard]] std::size_t width() const { return size_of(shape()); }
  [[nodiscard]] float* row(std::size_t subject) const { return data.data.get() + subject * width(); }

  /// The same subjects and names, with zeros of another shape.
  [[nodiscard]] View like(Kind new_kind, TensorShape new_shape) const;
  [[nodiscard]] View with_subjects(const Rows& rows) const;

  [[nodiscard]] std::string feature_name(std::size_t column) const;

  std::string name;
  Kind kind = Kind::numbers;
  Tensor data{};                     ///< Subjects first, and the last mode fastest.
  std::vector<std::string> names{};  ///< Of the columns or the regions. It may be empty.
  std::optional<Grid> grid{};        ///< Of images, whose x runs fastest.
};

/// The regions of a network with so many edges, if there can be one.
std::optional<std::size_t> regions_for(std::size_t edges);

/// The two ends of each edge.
std::vector<std::array<std::uint32_t, 2>> edge_ends(std::size_t regions);

/// From matrices, whose diagonal is ignored, or from upper triangles. Refuses others, and matrices that are not
/// symmetric. `ids` names the subjects.
View as_edges(const View& view, std::span<const std::string> ids);

/// Symmetric, with a zero diagonal.
View as_matrices(const View& edges);

void require_finite(const View& view, std::span<const std::string> ids);

/// The geometric mean of the weights of a region's triangles (Onnela et al. 2005), with negative weights as zero.
View clustering_coefficients(const View& edges, int threads);

/// Each edge over `samples`, or 0 if it is negative. Refuses any above 1.
View edge_probabilities(const View& edges, double samples);

/// For each pattern, the product of its columns.
View pattern_products(const View& view, std::span<const Rows> patterns);

}  // namespace metavox::learning
