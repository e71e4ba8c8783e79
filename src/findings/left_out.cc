#include "findings/left_out.h"

#include <algorithm>
#include <map>

#include "graph/attribute_values.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::NodeId;
using Counts = std::map<Hash, std::size_t>;

/// The same for a node and its twin in another layer.
Hash label_of(const graph::Model& model, NodeId id) {
  const graph::Node& node = model.nodes[id];
  Hash hash = hash_bytes(model.op_of(id).type);
  for (const graph::Attribute& attribute : node.attributes) {
    if (!attribute.is_default) hash = mix(hash, hash_value(model, attribute));
  }
  for (const graph::ValueId input : node.inputs) {
    const graph::Tensor* tensor = model.constant(input);
    hash = mix(hash, tensor == nullptr   ? 0
                     : tensor->is_weight ? tensor->elements
                                         : content_key(*tensor));
  }
  return hash;
}

/// The nodes of base that the focus took the place of, or else that it was put behind.
std::vector<NodeId> anchors_of(const Focus& focus, const Context& context) {
  std::vector<NodeId> anchors = focus.nodes.base;
  if (!anchors.empty()) return anchors;
  const graph::Model& head = context[Side::Head];
  for (const NodeId node : focus.nodes.head) {
    for (const graph::ValueId input : head.nodes[node].inputs) {
      const NodeId producer = head.producer_of(input);
      if (producer != kNone && context.matching.nodes.head[producer] != kNone)
        anchors.push_back(context.matching.nodes.head[producer]);
    }
  }
  return anchors;
}

}  // namespace

bool could_have_changed(std::string_view module, std::string_view changed, const Focus& focus,
                        Context& context) {
  const std::string_view like = DottedName(changed).leading(DottedName(module).parts().size());
  const auto count = [&](Side side, std::string_view where, auto wanted) {
    Counts counts;
    for (const NodeId node : context.modules[side].nodes_in(where)) {
      if (wanted(node)) ++counts[label_of(context[side], node)];
    }
    return counts;
  };
  const auto any = [](NodeId /*node*/) { return true; };
  const auto is_untouched = [&](NodeId node) {
    const NodeId partner = context.matching.nodes.base[node];
    return partner != kNone && !context.rewired.contains(node) &&
           label_of(context[Side::Base], node) == label_of(context[Side::Head], partner);
  };

  Counts had = count(Side::Base, like, any);
  Counts kept = count(Side::Base, module, is_untouched);
  const auto is_kept = [&](NodeId node) {
    const Hash label = label_of(context[Side::Base], node);
    return kept[label] >= had[label];
  };
  if (kept.empty() || !std::ranges::all_of(anchors_of(focus, context), is_kept)) return false;

  // Where the change only added nodes, `module` must lack one of them.
  if (!focus.nodes.base.empty()) return true;
  Counts there = count(Side::Head, like, any);
  Counts here = count(Side::Head, module, any);
  return std::ranges::any_of(focus.nodes.head, [&](NodeId node) {
    const Hash label = label_of(context[Side::Head], node);
    return here[label] < there[label];
  });
}

}  // namespace archdiff::findings
