#pragma once

#include <cstdint>
#include <vector>

#include "infer/shapes.h"
#include "results/edits.h"

namespace archdiff::results {

/// By node: how many a runtime makes of it, with its subgraphs and the functions that it calls.
std::vector<double> inlined_sizes(const graph::Model& model);

/// What inference found out about one side's values, at one choice of sizes.
struct Layout {
  Layout(const graph::Model& model, const infer::Shapes& shapes);

  std::vector<const infer::Fact*> facts;  // by value; null if unknown
  /// By value: it follows from weights or real inputs, unlike a size, a position or a mask.
  std::vector<bool> is_data;
  std::vector<const infer::Run*> runs;  // by graph; null for one that never runs
  std::vector<std::uint32_t> order;     // by node: its place in its graph's dataflow
  std::vector<double> spans;            // see inlined_sizes()
};

Sides<Layout> layouts_of(const Pair& pair, const Sides<infer::Shapes>& shapes);

bool have_same_dims(const Sides<Layout>& layouts, ValuePair values);

}  // namespace archdiff::results
