#pragma once

#include <optional>

#include "graph/model.h"

namespace archdiff::load {

/// For the ops that ONNX Runtime has beside the standard's. Each has only one version.
std::optional<graph::Schema> find_runtime_schema(const graph::Op& op);

}  // namespace archdiff::load
