#pragma once

#include "host/cluster/stage.hpp"
#include "host/factor/workspace.hpp"

namespace metavox {

/// Gives the loops of some work names of their own, so that skipping it renames no other.
void within(const Workspace& space, const std::string& name, const std::function<void()>& work);

/// A piece of work with a small outcome, such as one of many fits, which no later attempt does again.
/// No other may have its name within the same work.
WorkRecord remembered(const Workspace& space, const std::string& name, const std::function<WorkRecord()>& work);

/// The variables that carry a solver from one iteration to the next. Every rank has them all, and rank 0 saves them.
class SavedLoop {
 public:
  /// Gives them the values that an earlier attempt saved, if there are any. They must outlive this.
  template <class... Variables>
  SavedLoop(const Workspace& space, const std::string& kind, Variables&... variables)
      : space_(space), stage_(space.resources, space.scope + kind) {
    (hold(variables), ...);
    restore();
  }

  /// Call it between iterations.
  void offer() const;

  /// A loop that is not saved here is run again by a later attempt.
  void finish() const;

 private:
  struct Variable {
    std::function<void(WorkRecord&, const std::string&)> save;
    std::function<void(const WorkRecord&, const std::string&)> restore;
  };

  void hold(Block& block);

  template <class T>
  void hold(T& value) {
    const auto save = [&value](WorkRecord& record, const std::string& name) {
      if constexpr (std::is_arithmetic_v<T>) {
        record.put<double>(name, std::array{static_cast<double>(value)});
      } else {
        record.put<double>(name, {value.data(), static_cast<std::size_t>(value.size())});
      }
    };
    const auto restore = [&value](const WorkRecord& record, const std::string& name) {
      const std::vector<double> saved = record.get<double>(name);
      if constexpr (std::is_arithmetic_v<T>) {
        value = static_cast<T>(saved.at(0));
      } else {
        if constexpr (!std::is_same_v<T, Small>) value.resize(saved.size());
        WorkRecord::require(std::ssize(saved) == std::ssize(value));
        std::ranges::copy(saved, value.data());
      }
    };
    variables_.push_back({save, restore});
  }

  void restore();
  void save() const;

  const Workspace& space_;
  Stage stage_;
  Stopwatch clock_;
  std::vector<Variable> variables_;
  std::size_t bytes_ = 0;
};

}  // namespace metavox
