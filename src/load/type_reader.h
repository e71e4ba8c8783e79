#pragma once

#include <string_view>

#include "graph/type.h"

namespace archdiff::load {

/// Reads a TypeProto. Fields from a newer ONNX, in it or `unknown_beside` it, become a container
/// named by their hash.
graph::Type read_type(std::string_view message, std::string_view unknown_beside = {});

bool has_unknown_parts(const graph::Type& type);

}  // namespace archdiff::load
