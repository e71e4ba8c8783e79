#include "findings/replacements.h"

#include <algorithm>
#include <set>

#include "findings/layers.h"
#include "findings/moves.h"
#include "findings/ops.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using graph::Trait;
using report::counted;

/// A fusion saves at least this many nodes.
constexpr std::size_t kFewestSaved = 3;

/// Those of `side` that do the work of the many nodes on the other.
NodeRefs fused_nodes(const Sides<NodeRefs>& nodes, Side side, const Context& context) {
  NodeRefs fused;
  if (nodes[side].size() + kFewestSaved > nodes[opposite(side)].size()) return fused;
  std::set<std::string_view> other_ops;
  for (const diff::NodeRef* node : nodes[opposite(side)]) other_ops.insert(node->op);
  std::ranges::copy_if(nodes[side], std::back_inserter(fused), [&](const diff::NodeRef* node) {
    return context[side].traits_of(node->id).has(Trait::Fused) && !other_ops.contains(node->op);
  });
  return fused;
}

Phrase fused_phrase(const NodeRefs& fused, const NodeRefs& all) {
  Phrase phrase = tally_phrase(fused);
  return fused.size() == all.size()
             ? phrase
             : phrase.words(" and " + counted(all.size() - fused.size(), "more node"));
}

/// 0 unless the node is a mixture of experts, whose first weight has one slice for each.
std::int64_t count_experts(const graph::Model& model, graph::NodeId node) {
  const graph::Tensor* weight = model.constant(model.nodes[node].input(2));
  return model.traits_of(node).has(Trait::Experts) && weight != nullptr && !weight->dims.empty()
             ? weight->dims.front()
             : 0;
}

Phrase fusion_phrase(const Sides<NodeRefs>& nodes, const Context& context) {
  if (const NodeRefs won = fused_nodes(nodes, Side::Head, context); !won.empty()) {
    const std::int64_t experts =
        won.size() == 1 ? count_experts(context[Side::Head], won.front()->id) : 0;
    Phrase phrase =
        Phrase().words(experts > 1 ? counted(experts, "expert") + " fused: " : "Fused: ");
    return phrase.append(nodes_phrase(nodes.base, context[Side::Base]))
        .words(" → ")
        .append(fused_phrase(won, nodes.head));
  }
  const NodeRefs lost = fused_nodes(nodes, Side::Base, context);
  if (lost.empty()) return {};
  Phrase phrase = Phrase().words("Fusion lost: ").append(fused_phrase(lost, nodes.base));
  return phrase.words(" → ").append(nodes_phrase(nodes.head, context[Side::Head]));
}

/// "Module replaced, `LayerNorm` → `RMSNorm`: ", or empty.
Phrase module_phrase(const Sides<NodeRefs>& nodes, Context& context) {
  const Sides own{own_module(nodes.base, Side::Base, context),
                  own_module(nodes.head, Side::Head, context)};
  if (!own.base.empty() && !own.head.empty())
    return Phrase()
        .words("Module ")
        .code(own.base)
        .words(" replaced by ")
        .code(own.head)
        .words(": ");

  const std::string& module = nodes.base.front()->module;
  Sides<std::string_view> classes;
  for (const Side side : kSides) {
    const auto lies_in_it = [&](const diff::NodeRef* node) {
      return DottedName(node->module).lies_in(module);
    };
    const auto node = std::ranges::find(nodes[side], module, &diff::NodeRef::module);
    if (module.empty() || node == nodes[side].end() ||
        !std::ranges::all_of(nodes[side], lies_in_it))
      return {};
    classes[side] = class_of(context[side], (*node)->id);
  }
  if (classes.base == classes.head || classes.base.empty() || classes.head.empty()) return {};
  return Phrase()
      .words("Module replaced, ")
      .code(classes.base)
      .words(" → ")
      .code(classes.head)
      .words(": ");
}

Phrase ops_phrase(const Sides<NodeRefs>& nodes, const Context& context) {
  if (Phrase move = move_phrase(nodes, context); !move.empty()) return move;
  Phrase before = chain_phrase(nodes.base, context[Side::Base]);
  const Phrase after = chain_phrase(nodes.head, context[Side::Head]);
  if (!before.empty() && before == after) return before.words(" moved");
  if (before.empty() && !after.empty()) {
    Phrase phrase = Phrase().words(counted(nodes.base.size(), "node") + " → ").append(after);
    return phrase.words(" (was ").append(tally_phrase(nodes.base)).words(")");
  }
  return nodes_phrase(nodes.base, context[Side::Base])
      .words(" → ")
      .append(nodes_phrase(nodes.head, context[Side::Head]));
}

}  // namespace

Phrase replacement_phrase(const Sides<NodeRefs>& nodes, Context& context) {
  const Phrase fusion = fusion_phrase(nodes, context);
  return module_phrase(nodes, context).append(fusion.empty() ? ops_phrase(nodes, context) : fusion);
}

}  // namespace archdiff::findings
