#pragma once

#include "host/parcellation/model.hpp"

namespace metavox {

enum class Start { kmeans, one };

/// A chain's first labels, in the order of the model's rows. Chains with different numbers start apart.
std::vector<Slot> starting_labels(const MixtureModel& model, Start start, std::uint64_t seed, std::uint32_t chain);

}  // namespace metavox
