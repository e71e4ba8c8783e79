#pragma once

#include "graph/tensor.h"

namespace archdiff::findings {

/// A vector of all zeros or all ones, as biases and scales start out whatever the seed.
bool has_initial_values(const graph::Tensor& tensor);

}  // namespace archdiff::findings
