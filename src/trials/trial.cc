#include "trials/trial.h"

#include <algorithm>
#include <ranges>

namespace archdiff::trials {
namespace {

/// Calls `visit` with each weight that a fragment reads outside functions.
void for_each_weight(const graph::Model& model, const runtime::Fragment& fragment, auto visit) {
  const auto read = [&](ValueId value) {
    if (value != kNone && model.values[value].tensor != kNone &&
        (model.tensor_of(value).is_weight || !model.tensor_of(value).has_data()))
      visit(value);
  };
  const auto read_by = [&](this auto self, NodeId node) -> void {
    std::ranges::for_each(model.nodes[node].inputs, read);
    for (const graph::Attribute& attribute : model.nodes[node].attributes) {
      for (const graph::GraphId inner : attribute.graphs()) {
        std::ranges::for_each(model.graphs[inner].nodes, self);
        std::ranges::for_each(model.graphs[inner].outputs, read, &graph::Port::value);
      }
    }
  };
  std::ranges::for_each(fragment.nodes, read_by);
  std::ranges::for_each(fragment.outputs, read);
}

}  // namespace

Cost Trial::cost(const Pair& pair) const {
  Cost cost = sizing->cost_of(pair, {piece->nodes(Side::Base), piece->nodes(Side::Head)});
  for (std::size_t number = 0; const auto [base, head] : piece->roots) {
    if (!piece->is_unread[number++])
      cost.bytes += bytes_of(base == kNone ? sizing->facts.head[head] : sizing->facts.base[base]);
  }
  return cost;
}

Piece whole_models(const Pair& pair) {
  Piece piece;
  const auto values_of = [&](match::PortPair port, auto ports) {
    ValuePair values;
    for (const Side side : kSides)
      values[side] = port[side] == kNone ? kNone : (pair[side].main().*ports)[port[side]].value;
    return values;
  };
  for (const match::PortPair port : pair.matching.model_ports().inputs)
    piece.roots.push_back(values_of(port, &graph::Graph::inputs));
  piece.is_unread.resize(piece.roots.size());
  for (const match::PortPair port : pair.matching.model_ports().outputs) {
    if (match::on_both_sides(port)) piece.exits.push_back(values_of(port, &graph::Graph::outputs));
  }
  for (const Side side : kSides) {
    piece.sides[side] = {.nodes = pair[side].main().nodes, .as_declared = true};
    for (const graph::Port& port : pair[side].main().outputs)
      piece.sides[side].outputs.push_back(port.value);
  }
  return piece;
}

bool can_load_whole(const Subject& subject) {
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::vector<NodeId>& nodes = subject.pair[side].main().nodes;
    double inlined = 0;
    for (const NodeId node : nodes) inlined += subject.layouts[side].spans[node];
    return nodes.size() <= 8'000 && inlined <= 30'000;
  });
}

bool can_run_whole(const Subject& subject) {
  return can_load_whole(subject) && std::ranges::all_of(kSides, [&](Side side) {
           double bytes = 0;
           for (const graph::Tensor& tensor : subject.pair[side].tensors)
             bytes += static_cast<double>(tensor.bytes);
           return bytes <= 0x1p30;
         });
}

void prepare(const Subject& subject, Piece& piece) {
  for (const Side side : kSides) {
    runtime::Fragment& fragment = piece.sides[side];
    for (const ValuePair exit : piece.exits) fragment.outputs.push_back(exit[side]);
    for_each_weight(subject.pair[side], fragment, [&](ValueId weight) {
      fragment.stand_ins[weight] = subject.weights.stand_in(side, weight, !piece.is_whole());
      piece.weights = std::max(piece.weights, subject.weights.source_of(side, weight).kind);
    });
  }
}

runtime::Job job_for(const Pair& pair, const Trial& trial, Side side, runtime::Feeds feeds) {
  const graph::Model& model = pair[side];
  runtime::Job job{
      trial.piece->sides[side], trial.modes[side], std::move(feeds), {}, trial.only_loads};
  runtime::Fragment& fragment = job.fragment;
  fragment.shakes_constants = trial.shakes_constants;
  const auto widen = [&](ValueId value) {
    if (value == kNone) return;
    const infer::Fact* fact = trial.sizing->facts[side][value];
    const graph::DataType type = model.constant(value) != nullptr ? model.constant(value)->type
                                 : fact != nullptr                ? fact->element.type
                                                                  : graph::DataType::Undefined;
    if (is_floating(type) && type != graph::DataType::Double) fragment.widened[value] = type;
  };
  for (const NodeId id : fragment.nodes) {
    const graph::Node& node = model.nodes[id];
    if (trial.is_wide) {
      std::ranges::for_each(node.inputs, widen);
      std::ranges::for_each(node.outputs, widen);
    }
    // Some kernels refuse to give an optional output that is wanted.
    for (const ValueId value : trial.keeps_all ? node.outputs : std::span<const ValueId>()) {
      if (value != kNone && !model.uses_of(value).empty()) fragment.outputs.push_back(value);
    }
  }
  for (const Forced& forced : trial.forced) {
    if (side == Side::Base) fragment.outputs.push_back(forced.values.base);
  }
  // Values that are only watched would keep the optimizer from fusing their nodes.
  if (job.mode != runtime::Mode::AsWritten && fragment.as_declared) {
    std::erase_if(fragment.outputs, [&](ValueId value) {
      return !std::ranges::contains(model.main().outputs, value, &graph::Port::value);
    });
  }
  if (trial.only_loads) {
    for (runtime::StandIn& weight : fragment.stand_ins | std::views::values)
      weight = runtime::Unfed();
  }
  if (!fragment.as_declared) {
    std::erase_if(fragment.outputs, [&](ValueId value) { return job.feeds.contains(value); });
  }
  std::ranges::sort(fragment.outputs);
  fragment.outputs.erase(std::ranges::unique(fragment.outputs).begin(), fragment.outputs.end());
  return job;
}

}  // namespace archdiff::trials
