#pragma once

#include <cstdint>

#include "graph/model.h"

// What a model holds, in constants and in attributes. A fallback function holds nothing, since a
// runtime that has the op never looks at it.
namespace archdiff::metrics {

enum class Size : std::uint8_t {
  Bytes,        // from types and shapes, wherever the values are
  StoredBytes,  // in the files
  Parameters,
};

/// 0 for a value that is no tensor of the model.
std::uint64_t size_of_value(const graph::Model& model, graph::ValueId value, Size size);
std::uint64_t size_of_attributes(const graph::Model& model, graph::NodeId node, Size size);
std::uint64_t size_of_model(const graph::Model& model, Size size);

}  // namespace archdiff::metrics
