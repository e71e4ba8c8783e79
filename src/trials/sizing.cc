#include "trials/sizing.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "metrics/profile.h"

namespace archdiff::trials {

double bytes_of(const infer::Fact* fact) {
  if (fact == nullptr || !fact->dims) return 0;
  return static_cast<double>(infer::product(*fact->dims)) * bit_width(fact->element.type) / 8;
}

Sizing::Sizing(const Pair& pair, infer::Sized sized)
    : corrected(std::move(sized.corrected)), shapes(std::move(sized.shapes)) {
  for (const Side side : kSides) {
    dims.insert(shapes[side].assumed.begin(), shapes[side].assumed.end());
    facts[side] = facts_by_value(pair[side], shapes[side]);
    runs[side] = runs_by_graph(pair[side], shapes[side]);
    operations[side] = metrics::count_macs(pair[side], shapes[side]).shares;
    operations[side].resize(pair[side].nodes.size());
  }
  // Below a node that fails, or that we do not know, head is taken to go on as base does.
  for (const auto& [own, partner] : std::views::zip(facts.head, pair.matching.values.head)) {
    const infer::Fact* other = partner == kNone ? nullptr : facts.base[partner];
    if (own != nullptr && other != nullptr && !own->has_shape() &&
        (own->element.type == other->element.type ||
         own->element.type == graph::DataType::Undefined))
      own = other;
  }
}

Cost Sizing::cost_of(const Pair& pair, Sides<std::span<const NodeId>> nodes) const {
  Cost most;
  for (const Side side : kSides) {
    const graph::Model& model = pair[side];
    Cost cost;
    std::unordered_set<graph::FunctionId> called;
    for (const NodeId node : nodes[side])
      cost.operations += static_cast<double>(operations[side][node]);
    for (std::vector open(nodes[side].begin(), nodes[side].end()); !open.empty();) {
      const graph::Node& node = model.nodes[open.back()];
      open.pop_back();
      const auto enter = [&](graph::GraphId graph) {
        std::ranges::copy(model.graphs[graph].nodes, std::back_inserter(open));
      };
      for (const ValueId value : node.outputs)
        cost.bytes += value == kNone ? 0 : bytes_of(facts[side][value]);
      for (const graph::Attribute& attribute : node.attributes)
        std::ranges::for_each(attribute.graphs(), enter);
      if (node.callee != kNone && called.insert(node.callee).second)
        enter(model.functions[node.callee].body);
    }
    most = {std::max(most.operations, cost.operations), std::max(most.bytes, cost.bytes)};
  }
  return most;
}

bool Sizing::have_same_dims(ValuePair values) const {
  const infer::Fact* base = facts.base[values.base];
  const infer::Fact* head = facts.head[values.head];
  return base != nullptr && head != nullptr && base->dims == head->dims;
}

const infer::Fault* Sizing::certain_fault(Side side) const {
  const auto found = std::ranges::find_if(shapes[side].faults, &infer::Fault::is_certain);
  return found == shapes[side].faults.end() ? nullptr : &*found;
}

bool is_newly_misdeclared(const Pair& pair, const Sides<infer::Shapes>& shapes) {
  const std::unordered_set in_base(shapes.base.misdeclared.begin(), shapes.base.misdeclared.end());
  return std::ranges::any_of(shapes.head.misdeclared, [&](ValueId value) {
    return !in_base.contains(pair.matching.values.head[value]);
  });
}

bool has_new_annotations(const Pair& pair) {
  const graph::Model& base = pair[Side::Base];
  const graph::Model& head = pair[Side::Head];
  for (const auto& [value, partner] : std::views::zip(head.values, pair.matching.values.head)) {
    if (value.type == kNone || value.producer == kNone) continue;
    const graph::TypeId before = partner == kNone ? kNone : base.values[partner].type;
    if (before == kNone || base.types[before] != head.types[value.type]) return true;
  }
  return false;
}

}  // namespace archdiff::trials
