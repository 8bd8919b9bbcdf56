// Stands in for cuBLAS and cuSOLVER, and checks what their manuals ask of the arguments.

#include <cusolverDn.h>

#include <map>
#include <string>

#include "kernels/algebra.hpp"
#include "kernels/cuda/libraries.cuh"
#include "tests/emulator/calls.hpp"

struct cublasContext {
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "planted failure"; }

/// It adds in the reverse order, which must not matter.
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                              int k, const float* alpha, const float* a, int lda, const float* b, int ldb,
                              const float* beta, float* c, int ldc) {
  const auto holds = [](const float* matrix, int rows, int columns, int stride, cublasOperation_t operation) {
    if (operation == CUBLAS_OP_T) std::swap(rows, columns);
    return stride >= rows && emulator::is_on_device(matrix, sizeof(float) * (stride * (columns - 1) + rows));
  };
  const bool valid = handle->mode == CUBLAS_PEDANTIC_MATH && holds(a, m, k, lda, transa) &&
                     holds(b, k, n, ldb, transb) && holds(c, m, n, ldc, CUBLAS_OP_N);
  if (emulator::status_of_call(valid) != cudaSuccess) return CUBLAS_STATUS_INVALID_VALUE;
  const auto [row_step, inner_step] = transa == CUBLAS_OP_N ? std::pair(1, lda) : std::pair(lda, 1);
  for (int column = 0; column < n; ++column) {
    float* out = c + column * ldc;
    for (int row = 0; row < m; ++row) out[row] = *beta == 0 ? 0 : *beta * out[row];
    for (int inner = k - 1; inner >= 0; --inner) {
      const float weight = *alpha * b[transb == CUBLAS_OP_N ? inner + column * ldb : column + inner * ldb];
      for (int row = 0; row < m; ++row) out[row] += weight * a[row * row_step + inner * inner_step];
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                         int m, int n, int k, const float* alpha, const float* a, int lda,
                                         long long a_step, const float* b, int ldb, long long b_step, const float* beta,
                                         float* c, int ldc, long long c_step, int count) {
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  for (int i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; ++i) {
    status = cublasSgemm_v2(handle, transa, transb, m, n, k, alpha, a + i * a_step, lda, b + i * b_step, ldb, beta,
                            c + i * c_step, ldc);
  }
  return status;
}

struct cusolverDnContext {};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDsyevd_bufferSize(cusolverDnHandle_t /*handle*/, cusolverEigMode_t /*jobz*/,
                                             cublasFillMode_t /*uplo*/, int n, const double* /*a*/, int /*lda*/,
                                             const double* /*w*/, int* lwork) {
  *lwork = 3 * n;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDsyevd(cusolverDnHandle_t /*handle*/, cusolverEigMode_t /*jobz*/, cublasFillMode_t /*uplo*/,
                                  int n, double* a, int lda, double* w, double* work, int lwork, int* info) {
  using emulator::is_on_device;
  const std::size_t order = n;
  const bool valid = lda == n && lwork >= 3 * n && is_on_device(a, 8 * order * order) && is_on_device(w, 8 * order) &&
                     is_on_device(work, sizeof(double) * lwork) && is_on_device(info, sizeof(int));
  if (emulator::status_of_call(valid) != cudaSuccess) return CUSOLVER_STATUS_INVALID_VALUE;
  const metavox::Eigenpairs pairs = metavox::eigenpairs_on_host({a, order * order}, order);
  std::ranges::copy(pairs.values, w);
  std::ranges::copy(pairs.vectors, a);
  *info = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

void* metavox::cuda::library_function(Library /*library*/, const char* name) {
  static const std::map<std::string, void*> functions{
      {"cublasCreate_v2", reinterpret_cast<void*>(cublasCreate_v2)},
      {"cublasDestroy_v2", reinterpret_cast<void*>(cublasDestroy_v2)},
      {"cublasSetMathMode", reinterpret_cast<void*>(cublasSetMathMode)},
      {"cublasGetStatusString", reinterpret_cast<void*>(cublasGetStatusString)},
      {"cublasSgemm_v2", reinterpret_cast<void*>(cublasSgemm_v2)},
      {"cublasSgemmStridedBatched", reinterpret_cast<void*>(cublasSgemmStridedBatched)},
      {"cusolverDnCreate", reinterpret_cast<void*>(cusolverDnCreate)},
      {"cusolverDnDestroy", reinterpret_cast<void*>(cusolverDnDestroy)},
      {"cusolverDnDsyevd_bufferSize", reinterpret_cast<void*>(cusolverDnDsyevd_bufferSize)},
      {"cusolverDnDsyevd", reinterpret_cast<void*>(cusolverDnDsyevd)},
  };
  return functions.at(name);
}
