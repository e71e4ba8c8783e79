#pragma once

#include "graph/model.h"
#include "infer/shapes.h"

namespace archdiff::infer {

/// `strides` of all 1 or a reversed `perm` is the default only with the right length, and
/// `kernel_shape` only if it is the weight's. Clears `is_default` wherever that cannot be shown.
void confirm_defaults(graph::Model& model, const Shapes& shapes);

}  // namespace archdiff::infer
