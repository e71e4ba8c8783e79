// Cuts windows out of two models, around each edit. A window must hold all that its nodes read, and
// be written as a sound model.

#include <algorithm>

#include "diff/diff.h"
#include "match/match.h"
#include "models.h"
#include "results/window.h"
#include "runtime/model_writer.h"
#include "runtime/run_error.h"

namespace archdiff {
namespace {

using namespace results;

/// The writer keeps this fault for the runtime to find, and the loader refuses it in a Constant.
bool lacks_tensor(const graph::Attribute& attribute) {
  return std::holds_alternative<graph::Attribute::Tensors>(attribute.value) && !attribute.is_list &&
         attribute.tensors().empty();
}

bool lacks_a_tensor(const graph::Model& model) {
  const auto any_lacks = [](const auto& list) { return std::ranges::any_of(list, lacks_tensor); };
  return std::ranges::any_of(model.nodes, any_lacks, &graph::Node::attributes) ||
         std::ranges::any_of(model.functions, any_lacks, &graph::Function::parameters);
}

void check_side(const graph::Model& model, const Layout& layout, const Window& window, Side side) {
  const std::vector<NodeId>& nodes = window.piece.nodes[side];
  runtime::Feeds feeds;
  for (const ValuePair root : window.roots) {
    if (root[side] == kNone) continue;
    const infer::Fact* fact = layout.facts[root[side]];
    if (fact == nullptr) return;  // nothing can be made up for it
    feeds[root[side]].type = fact->element.type;
  }
  const auto is_there = [&](ValueId value) {
    return value == kNone || model.values[value].tensor != kNone || feeds.contains(value) ||
           std::ranges::contains(nodes, model.producer_of(value));
  };
  for (const NodeId node : nodes) require(std::ranges::all_of(model.nodes[node].inputs, is_there));
  std::vector<ValueId> exits;
  exits.reserve(window.piece.exits.size());
  for (const ValuePair exit : window.piece.exits) exits.push_back(exit[side]);
  require(std::ranges::all_of(exits, is_there));

  try {
    runtime::ModelWriter writer(model, std::identity());
    const runtime::WrittenModel written = writer.write({.graph = window.piece.graphs[side],
                                                        .nodes = nodes,
                                                        .outputs = exits,
                                                        .bindings = window.piece.bindings[side],
                                                        .feeds_weights = true},
                                                       feeds);
    if (!lacks_a_tensor(model)) load::parse_model(written.bytes, "/absent/window.onnx");
  } catch (const runtime::RunError&) {
    return;  // a tensor has no values
  }
}

void cut_windows(const Pair& pair) {
  constexpr int kMostSites = 8;
  const Sides shapes{infer::infer_shapes(pair[Side::Base], {}),
                     infer::infer_shapes(pair[Side::Head], {})};
  const Sides<Layout> layouts = layouts_of(pair, shapes);
  const Edits edits = find_edits(pair, /*as_shipped=*/true);
  const Weights weights(pair, /*as_shipped=*/true);
  const Tally tally(pair, edits);
  for (const Side side : kSides) {
    int sites = 0;
    for (NodeId node = 0; node < pair[side].nodes.size() && sites < kMostSites; ++node) {
      if (edits.nodes[side][node] == Edit::None || !can_have_window(pair, layouts, side, node))
        continue;
      ++sites;
      for (const unsigned hops : {0U, 2U}) {
        const std::optional<Window> window =
            cut_window(pair, edits, tally, layouts, side, node, hops);
        if (!window) continue;
        require(std::ranges::contains(window->core[side], node));
        structure_of(pair, weights, layouts, *window);
        for (const Side each : kSides) check_side(pair[each], layouts[each], *window, each);
      }
    }
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const auto [first, second] = split_at(input, kSeparator);
  const auto base = load_or_refuse(first);
  const auto head = base ? load_or_refuse(second) : std::nullopt;
  if (!head) return;
  const match::Matching matching = match::match_models(*base, *head, {.budget = 20'000});
  const diff::Diff diff = diff::diff_models(*base, *head, matching);
  cut_windows({{&*base, &*head}, matching, diff});
}

}  // namespace archdiff
