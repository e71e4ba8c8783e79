#pragma once

#include <vector>

#include "trials/inputs.h"

// The scenarios that every change gets, because deployments meet them.
namespace archdiff::trials {

/// Sizes to start from. The first that base takes is the anchor of all that follows.
std::vector<Scenario> first_scenarios();
/// For when base takes none of those.
std::vector<Scenario> spare_scenarios(const Inputs& inputs, const Trial& refused);
/// The user's sizes and tensors, beside one choice after another of the remaining sizes.
std::vector<Scenario> given_scenarios(const examples::Binding* example = nullptr);

/// The anchor with one thing changed at a time: an odd size, an empty cache, a padding, a flag.
std::vector<Scenario> other_shapes(const Inputs& inputs, const Trial& anchor);
/// The anchor with zeros, and with values of other magnitudes.
std::vector<Scenario> other_values(const Trial& anchor);

/// A mask that went from -1e9 to -100 fails only where scores are that far apart.
std::vector<Scenario> past_weakened_masks(const Subject& subject, const Trial& anchor);

}  // namespace archdiff::trials
