#pragma once
// The two kinds of kernel, as common/scatter.hpp defines them. Table entries are joined axis by axis; an
// experiment's greatest such value gives its term; the sum of terms is scaled.

#include "kernels/cuda/relocation_views.cuh"

namespace metavox::cuda {

template <bool LongSeries>
class GaussianProfile {
 public:
  __device__ explicit GaussianProfile(const NullView& null)
      : series_(null.series), first_coefficient_(null.series.coefficients[0]) {}

  __device__ static float join(float a, float b) { return a * b; }

  [[nodiscard]] __device__ float term(float a, std::uint32_t) const {
    float sum = first_coefficient_ + a;
    if constexpr (LongSeries) {
#pragma unroll 1
      for (int k = 1; k < series_.count; ++k) sum = __ldg(series_.coefficients + k) + a * sum;
    }
    return a * sum;
  }

  [[nodiscard]] __device__ float scaled(float sum) const { return sum * series_.scale; }

  /// A sum of these, times NullView::bound_factor, bounds the field.
  [[nodiscard]] __device__ float bound(float a, std::uint32_t) const { return a; }

 private:
  HazardSeries series_;
  float first_coefficient_;
};

class SphereProfile {
 public:
  __device__ explicit SphereProfile(const NullView& null) : weights_(null.sphere_weights) {}

  __device__ static float join(float a, float b) { return a + b; }

  [[nodiscard]] __device__ float term(float a, std::uint32_t experiment) const {
    const float weight = __ldg(weights_ + experiment);
    return a > sphere_level ? weight : 0;
  }

  [[nodiscard]] __device__ float scaled(float sum) const { return sum; }
  [[nodiscard]] __device__ float bound(float a, std::uint32_t experiment) const { return term(a, experiment); }

 private:
  const float* weights_;
};

/// Returns use(std::type_identity<Profile>) for the null's kind of kernel.
template <class Use>
auto with_profile(const NullView& null, Use use) {
  if (null.sphere_weights != nullptr) return use(std::type_identity<SphereProfile>());
  return null.series.count > 1 ? use(std::type_identity<GaussianProfile<true>>())
                               : use(std::type_identity<GaussianProfile<false>>());
}

}  // namespace metavox::cuda
