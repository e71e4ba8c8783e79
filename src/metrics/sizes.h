#pragma once

#include <array>
#include <cstdint>
#include <utility>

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

/// Each size of a whole model, found in one pass.
class ModelSizes {
 public:
  ModelSizes() = default;
  explicit ModelSizes(const graph::Model& model);

  std::uint64_t operator[](Size size) const { return sums_.at(std::to_underlying(size)); }

 private:
  std::array<std::uint64_t, 3> sums_{};
};

}  // namespace archdiff::metrics
