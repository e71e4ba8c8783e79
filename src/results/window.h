#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "results/layout.h"
#include "results/runner.h"
#include "results/tally.h"

namespace archdiff::results {

/// Some edits and their surroundings, which can be run without the rest of the model.
struct Window {
  Piece piece;
  /// What it is fed. A side that does not read one has kNone.
  std::vector<ValuePair> roots;
  NodeLists core;  // the nodes whose results the exits depend on in full
  /// The sides read roots of their own, or in other shapes, so what we make up may not fit.
  bool is_open = false;
  bool is_lossy = false;      // the change of precision reaches it
  bool is_quantized = false;  // so made-up values may lie beyond its range
};

/// Whether both sides have the node's graph, and run it.
bool can_have_window(const Pair& pair, const Sides<Layout>& layouts, Side side, NodeId node);

/// Around a node that can_have_window(): all the edits that touch it, `hops` more nodes downstream,
/// and half as many upstream. Nothing if that is too large to run.
std::optional<Window> cut_window(const Pair& pair, const Edits& edits, const Tally& tally,
                                 const Sides<Layout>& layouts, Side side, NodeId node,
                                 unsigned hops);

/// Equal for windows that must give the same verdict, as those of repeated layers do.
Hash structure_of(const Pair& pair, const Weights& weights, const Sides<Layout>& layouts,
                  const Window& window);

}  // namespace archdiff::results
