#include "findings/operands.h"

#include <algorithm>
#include <array>

namespace archdiff::findings {
namespace {

using graph::kNone;

constexpr int kMostSteps = 4;

/// Only the fixed sizes count, since a symbol may just have been renamed.
bool are_alike(const std::vector<graph::Dim>& one, const std::vector<graph::Dim>& other) {
  return std::ranges::equal(one, other, {}, &graph::Dim::size, &graph::Dim::size);
}

/// Where a size ends up, past the Concat and the like that put a shape together. Else `use`.
graph::Use final_use(const graph::Model& model, graph::Use use) {
  graph::Use next = use;
  for (int step = 0; step < kMostSteps && role_of(model, next).empty(); ++step) {
    const graph::ValueId result = model.nodes[next.node].output(0);
    using enum graph::Trait;
    const graph::OpTraits& op = model.traits_of(next.node);
    const bool passes_it_on = op.has(Converts) || op.has(Joins) || op.has(Reshapes);
    if (!passes_it_on || result == kNone || model.uses_of(result).empty()) break;
    next = model.uses_of(result).front();
  }
  return role_of(model, next).empty() ? use : next;
}

}  // namespace

std::string_view role_of(const graph::Model& model, graph::Use use) {
  constexpr auto kPlain =
      std::to_array<std::string_view>({"data", "data_0", "input", "inputs", "X"});
  const graph::SchemaId schema = model.nodes[use.node].schema;
  if (schema == kNone || use.slot >= model.schemas[schema].input_names.size()) return {};
  const std::string_view name = model.schemas[schema].input_names[use.slot];
  const graph::OpTraits& op = model.traits_of(use.node);
  const bool is_telling =
      name.size() > 1 || op.has(graph::Trait::Attention) || op.learned.contains(use.slot);
  return is_telling && !std::ranges::contains(kPlain, name) ? name : std::string_view();
}

std::optional<graph::Use> operand_of(const Record& record, const Context& context) {
  if (!record->head || record->tensor->pairs.empty()) return std::nullopt;
  const graph::Model& head = context[Side::Head];
  const graph::ValueId value = pair_of(record, context).values.head;
  const auto inputs = head.nodes[record->head->id].inputs;
  graph::Use use{record->head->id,
                 static_cast<std::uint32_t>(std::ranges::find(inputs, value) - inputs.begin())};
  if (!is_floating(head.tensor_of(value).type)) use = final_use(head, use);
  return role_of(head, use).empty() ? std::nullopt : std::optional(use);
}

Phrase operand_phrase(const graph::Model& model, graph::Use use) {
  const std::string_view role = role_of(model, use);
  if (role.empty()) return {};
  return Phrase().code(model.op_of(use.node).type).words("'s ").code(role);
}

Phrase shapes_phrase(Sides<graph::ValueId> values, const Context& context) {
  const Sides shape{context.shapes.of(Side::Base, values.base),
                    context.shapes.of(Side::Head, values.head)};
  if (!shape.base || !shape.head || are_alike(*shape.base, *shape.head)) return {};
  return Phrase()
      .code(context.shapes.text(Side::Base, values.base))
      .words(" → ")
      .code(context.shapes.text(Side::Head, values.head));
}

Phrase result_phrase(graph::NodeId node, const Context& context) {
  const graph::ValueId result = context[Side::Head].nodes[node].output(0);
  if (result == kNone) return {};
  const graph::ValueId before = context.matching.values.head[result];
  // A node whose input has a new shape only hands that on.
  const graph::NodeId partner = context.matching.nodes.head[node];
  if (partner == kNone || shapes_phrase({before, result}, context).empty() ||
      !shapes_phrase(
           {context[Side::Base].nodes[partner].input(0), context[Side::Head].nodes[node].input(0)},
           context)
           .empty())
    return {};
  return Phrase()
      .words(", so its result is ")
      .code(context.shapes.text(Side::Head, result))
      .words(" instead of ")
      .code(context.shapes.text(Side::Base, before));
}

}  // namespace archdiff::findings
