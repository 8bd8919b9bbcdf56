#pragma once

#include <cusolverDn.h>

#include "kernels/algebra.hpp"
#include "kernels/cuda/libraries.cuh"
#include "kernels/cuda/runtime.cuh"

namespace metavox::cuda {

class EigenSolver {
 public:
  /// Works on the selected device.
  EigenSolver() {
    cusolverDnHandle_t handle = nullptr;
    check_solver(find_in<decltype(cusolverDnCreate)>(Library::cusolver, "cusolverDnCreate")(&handle), "start");
    handle_.reset(handle);
  }

  Eigenpairs solve(std::span<const double> symmetric, int order) {
    matrix_.upload(symmetric);
    values_.reserve(order);
    failures_.reserve(1);
    int work = 0;
    check_solver(find_in<decltype(cusolverDnDsyevd_bufferSize)>(Library::cusolver, "cusolverDnDsyevd_bufferSize")(
                     handle_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, order, matrix_.data(), order,
                     values_.data(), &work),
                 "size its workspace");
    work_.reserve(work);
    check_solver(find_in<decltype(cusolverDnDsyevd)>(Library::cusolver, "cusolverDnDsyevd")(
                     handle_.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, order, matrix_.data(), order,
                     values_.data(), work_.data(), work, failures_.data()),
                 "solve an eigenproblem");
    int failures = 0;
    failures_.download({&failures, 1});
    if (failures != 0) throw std::runtime_error("an eigenproblem did not converge in cuSOLVER");
    Eigenpairs pairs{std::vector<double>(order), std::vector<double>(symmetric.size())};
    values_.download(pairs.values);
    matrix_.download(pairs.vectors);
    return pairs;
  }

 private:
  static void check_solver(cusolverStatus_t status, const char* action) {
    if (status != CUSOLVER_STATUS_SUCCESS)
      throw std::runtime_error(std::string("cuSOLVER could not ") + action + ": status " + std::to_string(status));
  }

  DeviceArray<double> matrix_, values_, work_;
  DeviceArray<int> failures_;
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> handle_{
      nullptr, find_in<decltype(cusolverDnDestroy)>(Library::cusolver, "cusolverDnDestroy")};
};

}  // namespace metavox::cuda
