#include <map>
#include <set>

#include "notes/checks.h"

namespace archdiff::notes {
namespace {

using graph::Trait;

bool trains(const infer::Call& call) {
  const graph::OpTraits& op = *call.model.op_traits[call.node.op];
  // Before opset 14, asking for the running statistics was what said so.
  if (op.has(Trait::BatchStatistics))
    return call.integer("training_mode", 0) != 0 || call.node.outputs.size() > 1;
  if (op.drop_ratio == graph::kNoSlot) return false;

  const auto is = [&](std::size_t input, double number) {
    return call.has_values(input) && call.values(input) == infer::Values{number};
  };
  return is(op.drop_ratio + 1, 1) && !is(op.drop_ratio, 0);
}

/// Inference sees through constants that are cast, or handed to a function.
std::set<NodeId> training_nodes(const Model& model, const infer::Shapes& shapes) {
  std::set<NodeId> nodes;
  const std::vector<const infer::Run*> live = runs_by_graph(model, shapes);
  for (const infer::Run& run : shapes.runs) {
    for (std::size_t step = 0; live[run.graph] != nullptr && step < run.steps.size(); ++step) {
      const NodeId node = model.graphs[run.graph].nodes[step];
      if (trains(run.call(model, step))) nodes.insert(node);
    }
  }
  return nodes;
}

}  // namespace

void note_training_mode(Notes& notes, const Pair& pair, const Sides<infer::Shapes>& shapes) {
  const Model& head = pair[Side::Head];
  const std::set<NodeId> now = training_nodes(head, shapes.head);
  if (now.empty()) return;
  const std::set<NodeId> before = training_nodes(pair[Side::Base], shapes.base);
  std::set<std::string_view> ops_before;
  for (const NodeId node : before) ops_before.insert(pair[Side::Base].op_of(node).type);

  std::map<std::string, std::vector<NodeId>> by_op;
  for (const NodeId node : now) {
    const std::string& op = head.op_of(node).type;
    const NodeId partner = pair.matching.nodes.head[node];
    // A new layer of a model that keeps its dropout on purpose is no news.
    if (partner == kNone ? !ops_before.contains(op) : !before.contains(partner))
      by_op[op].push_back(node);
  }

  for (const auto& [op, nodes] : by_op) {
    Phrase note = Phrase().code(op).append(place_phrase(head, nodes));
    note.words(" now runs as in training: ");
    note.words(head.traits_of(nodes.front()).has(Trait::BatchStatistics)
                   ? "results depend on the rest of the batch"
                   : "results are random, unless the runtime removes it");
    notes.push_back(
        {Gate::TrainingMode, note.words(". Call ").code(".eval()").words(" before the export")});
  }
}

}  // namespace archdiff::notes
