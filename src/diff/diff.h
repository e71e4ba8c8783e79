#pragma once

#include <span>
#include <vector>

#include "diff/change.h"
#include "diff/tensor_pair.h"
#include "graph/model.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::diff {

struct Options {
  bool ignore_weights = false;
  bool ignore_port_names = false;
  unsigned threads = 1;
  /// For each output of the main graph, the element type that inference found, or Undefined.
  Sides<std::vector<graph::DataType>> inferred_outputs;
};

struct Diff {
  std::vector<Change> changes;
  std::vector<TensorPair> tensors;
};

/// Compares every pair that `matching` proposes, in full, and reports all that it leaves unpaired.
/// So no records means the same computation, however poor the matching is.
Diff diff_models(const graph::Model& base, const graph::Model& head,
                 const match::Matching& matching, const Options& options = {});

Severity worst_of(std::span<const Change> changes);

}  // namespace archdiff::diff
