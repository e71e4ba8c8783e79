#pragma once

#include <string_view>

#include "graph/model.h"

namespace archdiff::load {

/// The ranges in PyTorch's `constraints`, "{s77: VR[0, 64], s27: VR[32, int_oo]}", by the names
/// that the model's inputs give these sizes. None for what cannot be read, or related to an input.
graph::SizeRanges exported_ranges(const graph::Model& model, std::string_view constraints);

}  // namespace archdiff::load
