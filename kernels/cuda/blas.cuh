#pragma once

#include <cublas_v2.h>

#include <memory>

#include "kernels/cuda/libraries.cuh"
#include "kernels/cuda/runtime.cuh"

namespace metavox::cuda {

/// A factor of a product, by rows.
struct BlasFactor {
  const float* values;
  std::size_t stride;
  bool transposed = false;
};

class Blas {
 public:
  /// Works on the selected device.
  Blas() {
    cublasHandle_t handle = nullptr;
    check_blas(find_in<decltype(cublasCreate_v2)>(Library::cublas, "cublasCreate_v2")(&handle), "start");
    handle_.reset(handle);
    // No TF32 and no emulation, whatever the environment asks for: they would round the sums.
    check_blas(find_in<decltype(cublasSetMathMode)>(Library::cublas, "cublasSetMathMode")(handle, CUBLAS_PEDANTIC_MATH),
               "set its precision");
  }

  /// c = a b + keep c, where a is m x k and b is k x n. cuBLAS counts by columns, so it is given c' = b' a'.
  void multiply(int m, int n, int k, BlasFactor a, BlasFactor b, float* c, int c_stride, float keep = 0) const {
    const float one = 1;
    check_blas(sgemm_(handle_.get(), operation(b), operation(a), n, m, k, &one, b.values, static_cast<int>(b.stride),
                      a.values, static_cast<int>(a.stride), &keep, c, c_stride),
               "multiply");
  }

  /// a' b for each of `parts` runs of k rows, one m x n matrix after another.
  void cross_parts(int m, int n, int k, int parts, BlasFactor a, BlasFactor b, float* c) const {
    const float one = 1;
    const float zero = 0;
    const auto [a_stride, b_stride] = std::array{static_cast<int>(a.stride), static_cast<int>(b.stride)};
    check_blas(batched_(handle_.get(), CUBLAS_OP_N, CUBLAS_OP_T, n, m, k, &one, b.values, b_stride, 1LL * k * b_stride,
                        a.values, a_stride, 1LL * k * a_stride, &zero, c, n, 1LL * m * n, parts),
               "multiply");
  }

 private:
  static cublasOperation_t operation(BlasFactor factor) { return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

  static void check_blas(cublasStatus_t status, const char* action) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw std::runtime_error(
        std::string("cuBLAS could not ") + action + ": " +
        find_in<decltype(cublasGetStatusString)>(Library::cublas, "cublasGetStatusString")(status));
  }

  decltype(&cublasSgemm_v2) sgemm_ = find_in<decltype(cublasSgemm_v2)>(Library::cublas, "cublasSgemm_v2");
  decltype(&cublasSgemmStridedBatched) batched_ =
      find_in<decltype(cublasSgemmStridedBatched)>(Library::cublas, "cublasSgemmStridedBatched");
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_{
      nullptr, find_in<decltype(cublasDestroy_v2)>(Library::cublas, "cublasDestroy_v2")};
};

}  // namespace metavox::cuda
