#pragma once

#include <vector>

#include "diff/matched_models.h"
#include "diff/tensor_pair.h"

namespace archdiff::diff {

/// Quantizing replaces the nodes that read the weights, so no place pairs these. Finds the weight
/// that each quantized one was made from. `taken` marks the constants that have a partner.
std::vector<TensorPair> pair_quantized(const MatchedModels& models,
                                       const Sides<std::vector<bool>>& taken);

}  // namespace archdiff::diff
