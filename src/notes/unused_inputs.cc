#include <algorithm>

#include "notes/checks.h"

namespace archdiff::notes {
namespace {

/// Which values the outputs depend on by their numbers, and not only by their shape or type.
class Liveness {
 public:
  explicit Liveness(const Model& model)
      : model_(model), values_(model.values.size()), nodes_(model.nodes.size()) {
    // Callees come first, so a call finds out which of its inputs count.
    for (const graph::Function& function : model.functions) spread_from(function.body);
    spread_from(graph::kMainGraph);
  }

  bool matters(ValueId value) const { return values_[value]; }

 private:
  bool reads_numbers(NodeId id, std::size_t slot) const {
    if (const graph::FunctionId callee = model_.nodes[id].callee; callee != kNone) {
      const graph::Function& function = model_.functions[callee];
      const std::vector<graph::Port>& inputs = model_.graphs[function.body].inputs;
      return function.is_fallback || (slot < inputs.size() && values_[inputs[slot].value]);
    }
    return !model_.traits_of(id).unread.contains(static_cast<std::uint32_t>(slot));
  }

  void spread_from(graph::GraphId start) {
    std::vector<ValueId> open;
    const auto add_outputs = [&](graph::GraphId id) {
      for (const graph::Port& port : model_.graphs[id].outputs) open.push_back(port.value);
    };
    for (add_outputs(start); !open.empty();) {
      const ValueId value = open.back();
      open.pop_back();
      if (value == kNone) continue;
      values_[value] = true;
      const NodeId id = model_.producer_of(value);
      if (id == kNone || nodes_[id]) continue;
      nodes_[id] = true;
      const graph::Node& node = model_.nodes[id];
      for (std::size_t slot = 0; slot < node.inputs.size(); ++slot) {
        if (reads_numbers(id, slot)) open.push_back(node.inputs[slot]);
      }
      for (const graph::Attribute& attribute : node.attributes)
        std::ranges::for_each(attribute.graphs(), add_outputs);
    }
  }

  const Model& model_;
  std::vector<bool> values_;
  std::vector<bool> nodes_;
};

}  // namespace

void note_unused_inputs(Notes& notes, const Pair& pair) {
  const Model& head = pair[Side::Head];
  const Liveness now(head);
  std::vector<PairedPort> unused = paired_ports(pair);
  std::erase_if(unused, [&](const PairedPort& each) {
    return !each.is_input || now.matters(each.port.head.value);
  });
  if (unused.empty()) return;

  const Liveness before(pair[Side::Base]);
  std::vector<std::string> names;
  for (const auto& [is_input, port] : unused) {
    if (before.matters(port.base.value)) names.emplace_back(head.values[port.head.value].name);
  }
  if (names.empty()) return;

  Phrase note =
      Phrase().words(names.size() == 1 ? "The values of input " : "The values of inputs ");
  note.append(names_phrase(std::move(names)));
  note.words(
      " no longer reach any output: what callers feed there is ignored. Look for an argument that "
      "is not passed on, or a branch that tracing froze");
  notes.push_back({Gate::UnusedInput, note});
}

}  // namespace archdiff::notes
