#include "host/learning/svm.hpp"

#include <svm.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>

namespace metavox::learning {

Svm::Svm(const double* kernel, std::size_t stride, const Rows& rows, std::vector<double> signs)
    : signs_(std::move(signs)), nodes_(rows.size() * (rows.size() + 2)) {
  static std::once_flag silenced;
  std::call_once(silenced, [] { svm_set_print_string_function([](const char*) {}); });
  svm_node* node = nodes_.data();
  for (int i = 0; i < std::ssize(rows); ++i) {
    *node++ = {0, i + 1.0};
    const double* own = kernel + rows[i] * stride;
    for (int j = 0; j < std::ssize(rows); ++j) *node++ = {j + 1, own[rows[j]]};
    *node++ = {-1, 0};
  }
}

Svm::~Svm() = default;

double Svm::Solution::dual_sum() const {
  double sum = 0;
  for (const double coefficient : coefficients) sum += std::abs(coefficient);
  return sum;
}

const Svm::Solution& Svm::solve(double cost) {
  const auto is_inside = [&](double coefficient) { return std::abs(coefficient) < std::min(cost, last_cost_); };
  // A bound that no coefficient reaches changes nothing, as is usual with more features than subjects.
  if (last_cost_ > 0 && std::ranges::all_of(last_.coefficients, is_inside)) return last_;
  last_cost_ = cost;
  last_ = {std::vector<double>(signs_.size()), signs_.empty() ? -1 : signs_[0]};
  if (!std::ranges::contains(signs_, -last_.bias)) return last_;

  std::vector<svm_node*> rows;
  rows.reserve(signs_.size());
  for (std::size_t i = 0; i < signs_.size(); ++i) rows.push_back(&nodes_[i * (signs_.size() + 2)]);
  svm_problem problem{};
  problem.l = static_cast<int>(rows.size());
  problem.y = signs_.data();
  problem.x = rows.data();
  svm_parameter parameters{};
  parameters.svm_type = C_SVC;
  parameters.kernel_type = PRECOMPUTED;
  parameters.cache_size = 200;
  parameters.eps = 1e-3;
  parameters.C = cost;
  parameters.shrinking = 1;
  const auto destroy = [](svm_model* model) { svm_free_and_destroy_model(&model); };
  const std::unique_ptr<svm_model, decltype(destroy)> model(svm_train(&problem, &parameters));
  const double sign = model->label[0];
  for (int i = 0; i < model->l; ++i) last_.coefficients[model->sv_indices[i] - 1] = sign * model->sv_coef[0][i];
  last_.bias = -sign * model->rho[0];
  return last_;
}

}  // namespace metavox::learning
