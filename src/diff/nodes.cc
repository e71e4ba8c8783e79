#include "diff/nodes.h"

#include <algorithm>

#include "diff/attributes.h"
#include "diff/describe.h"

namespace archdiff::diff {
namespace {

using graph::ValueId;

Outputs outputs_of(const graph::Node& node) {
  Outputs outputs{static_cast<std::uint32_t>(node.outputs.size())};
  for (std::uint32_t slot = 0; slot < outputs.slots; ++slot) {
    if (node.outputs[slot] == kNone) outputs.omitted.push_back(slot);
  }
  return outputs;
}

}  // namespace

Change added_or_removed(const MatchedModels& models, Side side, graph::NodeId node,
                        const std::multimap<ValueId, std::uint32_t>& outputs) {
  Ids nodes{kNone, kNone};
  nodes[side] = node;
  const graph::Model& model = models[side];
  Change change = node_record(models, side == Side::Base ? Kind::RemovedNode : Kind::AddedNode,
                              Severity::Moderate, nodes);
  change.details = list_attributes(models, nodes);
  for (const ValueId input : model.nodes[node].inputs)
    change.reads.push_back(source_of(model, input));
  for (const ValueId output : model.nodes[node].outputs) {
    if (output == kNone) continue;
    for (const graph::Use& use : model.uses_of(output)) {
      change.read_by.push_back(node_endpoint(model, use.node, use.slot));
    }
    for (auto [port, end] = outputs.equal_range(output); port != end; ++port) {
      change.read_by.push_back({.kind = Endpoint::Kind::Output,
                                .name = std::string(model.values[output].name),
                                .index = port->second});
    }
  }
  return change;
}

bool have_same_op(const MatchedModels& models, Ids nodes) {
  const graph::FunctionId base = models[Side::Base].nodes[nodes.base].callee;
  const graph::FunctionId head = models[Side::Head].nodes[nodes.head].callee;
  if (base != kNone && head != kNone) return models.matching.functions.base[base] == head;
  return models[Side::Base].op_of(nodes.base) == models[Side::Head].op_of(nodes.head);
}

Change replacement(const MatchedModels& models, Ids nodes) {
  Change change = node_record(models, Kind::ReplacedNode, Severity::Moderate, nodes);
  change.details = list_attributes(models, nodes);
  const graph::Node& base = models[Side::Base].nodes[nodes.base];
  const graph::Node& head = models[Side::Head].nodes[nodes.head];
  for (std::size_t slot = 0; slot < std::max(base.inputs.size(), head.inputs.size()); ++slot) {
    const Ids values{base.input(slot), head.input(slot)};
    if (are_plainly_same(models, values)) continue;
    change.details.push_back(source_detail(models, Field::Input, values, slot));
  }
  return change;
}

std::vector<Change> compare_nodes(const MatchedModels& models, Ids nodes, Wiring& wiring) {
  std::vector<Change> changes;
  const auto add = [&](Kind kind, Severity severity, std::vector<Detail> details) {
    if (details.empty()) return;
    changes.push_back(node_record(models, kind, severity, nodes));
    changes.back().details = std::move(details);
  };
  const graph::Node& base = models[Side::Base].nodes[nodes.base];
  const graph::Node& head = models[Side::Head].nodes[nodes.head];
  const std::vector<MovedAttribute> moved = moved_attributes(models, nodes);
  add(Kind::ChangedConnectivity, Severity::Moderate, wiring.compare_inputs(nodes, moved));
  if (outputs_of(base) != outputs_of(head)) {
    add(Kind::ChangedOutputs, Severity::Moderate,
        {{Field::Outputs, {outputs_of(base), outputs_of(head)}}});
  }
  std::vector<Detail> attributes = compare_attributes(models, nodes);
  for (const MovedAttribute& each : moved) {
    std::erase_if(attributes, [&](const Detail& detail) { return detail.name == each.name; });
    if (each.change) attributes.push_back(*each.change);
  }
  add(Kind::ChangedAttrs, Severity::Minor, std::move(attributes));
  return changes;
}

}  // namespace archdiff::diff
