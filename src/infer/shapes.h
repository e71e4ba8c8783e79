#pragma once

#include <string>
#include <vector>

#include "graph/model.h"
#include "infer/dims.h"

namespace archdiff::infer {

struct Shapes {
  /// For each output of the main graph, the element type that the graph really computes, whatever
  /// the file declares. Undefined where that is not certain.
  std::vector<graph::DataType> output_elements;
  std::vector<std::string> warnings;
};

/// `dims`, and for each symbol that it lacks, the size that the other side has in the same place.
/// Then a dimension that was renamed, or became dynamic, does not move the figures.
DimValues align_dims(const graph::Model& base, const graph::Model& head, DimValues dims);

/// Never fails: what cannot be inferred stays unknown. A symbol that `dims` lacks is taken as 1.
Shapes infer_shapes(const graph::Model& model, const DimValues& dims);

}  // namespace archdiff::infer
