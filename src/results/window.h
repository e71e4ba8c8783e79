#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "infer/shapes.h"
#include "results/bench.h"

namespace archdiff::results {

/// Some edits and their surroundings, which can be run without the rest of the model.
struct Window {
  Piece piece;
  /// What it is fed. A side that does not read one has kNone.
  std::vector<ValuePair> roots;
  NodeLists core;  // the nodes whose results the exits depend on in full
  /// Each side reads a root of its own, and those may not be as unrelated as what we make up.
  bool is_open = false;
};

/// What inference found out about one side's values, at one choice of sizes.
struct Layout {
  Layout(const graph::Model& model, const infer::Shapes& shapes);

  std::vector<const infer::Fact*> facts;  // by value; null if unknown
  /// By value: it follows from weights or real inputs, unlike a size, a position or a mask.
  std::vector<bool> is_data;
  std::vector<const infer::Run*> runs;  // by graph; null for one that never runs
  std::vector<std::uint32_t> order;     // by node: its place in its graph's dataflow
};

/// Around `node`: all the edits that touch it, `hops` more nodes downstream, and half as many
/// upstream. Nothing if that is too large to run, or has no place on the other side.
std::optional<Window> cut_window(const Pair& pair, const Edits& edits, const Sides<Layout>& layouts,
                                 Side side, NodeId node, unsigned hops);

/// Equal for windows that must give the same verdict, as those of repeated layers do.
Hash structure_of(const Pair& pair, const Weights& weights, const Sides<Layout>& layouts,
                  const Window& window);

}  // namespace archdiff::results
