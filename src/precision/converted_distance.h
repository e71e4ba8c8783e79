#pragma once

#include <optional>

#include "graph/distance.h"
#include "precision/quantization.h"

namespace archdiff::precision {

/// Between the numbers that two tensors of one shape and any two types hold. Nothing if either has
/// none to read.
std::optional<graph::Distance> converted_distance(const Tensor& first, const Tensor& second);

/// The same for two constants, after dequantizing those that are quantized. Quantizers transpose
/// matrices, so the nearer of both ways counts.
std::optional<graph::Distance> converted_distance(const Model& first_model, ValueId first,
                                                  const Model& second_model, ValueId second);

}  // namespace archdiff::precision
