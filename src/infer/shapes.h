#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "graph/model.h"

namespace archdiff::infer {

/// Sizes for symbolic dimensions, by name.
using DimValues = std::map<std::string, std::int64_t, std::less<>>;

struct Shapes {
  /// For each output of the main graph, the element type that the graph really computes, whatever
  /// the file declares. Undefined where that is not certain.
  std::vector<graph::DataType> output_elements;
  std::vector<std::string> warnings;
};

/// Never fails: what cannot be inferred stays unknown.
Shapes infer_shapes(const graph::Model& model, const DimValues& dims);

}  // namespace archdiff::infer
