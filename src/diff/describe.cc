#include "diff/describe.h"

#include "graph/attribute_values.h"
#include "graph/tensor_data.h"
#include "support/text.h"

namespace archdiff::diff {

using graph::Value;

namespace {

/// A name stands in the record of each neighbour, so a huge one would multiply.
std::string bounded(std::string_view name) {
  return shorten(name, 1'024);
}

}  // namespace

Endpoint node_endpoint(const graph::Model& model, graph::NodeId node, std::uint32_t slot) {
  return {Endpoint::Kind::Node, bounded(model.nodes[node].name), bounded(model.op_of(node).type),
          model.nodes[node].index, slot};
}

NodeRef describe_node(const graph::Model& model, graph::NodeId node) {
  const graph::Op& op = model.op_of(node);
  return {.op = bounded(op.type),
          .domain = bounded(op.domain),
          .overload = bounded(op.overload),
          .name = bounded(model.nodes[node].name),
          .module = bounded(module_path(model, node)),
          .index = model.nodes[node].index,
          .id = node};
}

Change node_record(const MatchedModels& models, Kind kind, Severity severity, Ids nodes) {
  Change change{.kind = kind, .severity = severity};
  for (const Side side : kSides) {
    if (nodes[side] != kNone) on_side(change, side) = describe_node(models[side], nodes[side]);
  }
  return change;
}

Endpoint source_of(const graph::Model& model, graph::ValueId value) {
  if (value == kNone) return {.kind = Endpoint::Kind::Omitted};
  const Value& source = model.values[value];
  if (const graph::Tensor* tensor = model.constant(value)) {
    if (tensor->is_weight || !tensor->has_data())
      return {Endpoint::Kind::Weight, bounded(source.name)};
    return {Endpoint::Kind::Constant, format_values(*tensor)};
  }
  if (source.kind == Value::Kind::Input) {
    return {.kind = Endpoint::Kind::Input, .name = bounded(source.name), .index = source.slot};
  }
  return node_endpoint(model, source.producer, source.slot);
}

Detail source_detail(const MatchedModels& models, Field field, Ids values, std::size_t slot) {
  Detail detail{.field = field, .slot = static_cast<std::uint32_t>(slot)};
  for (const Side side : kSides) {
    if (values[side] != kNone) detail.value[side] = source_of(models[side], values[side]);
  }
  return detail;
}

void compare_unknown_fields(std::string_view base, std::string_view head,
                            std::vector<Detail>& details) {
  if (base == head) return;
  const auto text = [](std::string_view bytes) {
    return bytes.empty() ? std::nullopt : std::optional(graph::format_unknown_fields(bytes));
  };
  details.push_back({Field::UnknownFields, {text(base), text(head)}});
}

}  // namespace archdiff::diff
