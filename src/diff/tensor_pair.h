#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "diff/change.h"
#include "graph/model.h"
#include "support/sides.h"

namespace archdiff::diff {

/// A constant of base and the one that stands for it in head.
struct TensorPair {
  /// What speaks for the pair, the strongest first. Only the first two have records.
  enum class Basis : std::uint8_t {
    Place,      // paired nodes read them in the same slot
    Quantized,  // a quantized op reads one, where the op that it replaced read the other
    Values,
    Name,
    Shape,
  };

  Sides<graph::ValueId> values;
  /// For each slot that reads it, the pair of nodes; kNone for an output or an input's default.
  std::vector<Sides<graph::NodeId>> readers;
  Basis basis = Basis::Place;
  /// A constant may be in several pairs. It is in at most one that is primary.
  bool is_primary = false;
  /// On that side, the weight also serves readers that have another one on the other side.
  Sides<bool> shared;
  /// False where a side has no values, weights are ignored, or the shapes differ.
  bool compared = false;
  bool same_values = true;  // also where they were not compared
  /// Unless they are the same, or a weight that is no longer shared. Across types and after
  /// dequantizing, `differing` counts only what the conversion does not explain.
  std::optional<Movement> movement;
  bool is_converted = false;  // they differ in type, or were dequantized
};

}  // namespace archdiff::diff
