#pragma once

#include <cstdint>
#include <vector>

#include "infer/shapes.h"
#include "trials/edits.h"

namespace archdiff::trials {

/// What part each of one side's values and nodes plays, at any sizes.
struct Layout {
  Layout(const graph::Model& model, const infer::Shapes& shapes);

  /// By value: it follows from weights or real inputs, unlike a size, a position or a mask.
  std::vector<bool> is_data;
  /// By value: all that reads it leads to a Softmax, to which one huge negative number is as good
  /// as another.
  std::vector<bool> is_score;
  std::vector<std::uint32_t> order;  // by node: its place in its graph's dataflow
  /// By node: how many a runtime makes of it, with its subgraphs and the functions that it calls.
  std::vector<double> spans;
};

}  // namespace archdiff::trials
