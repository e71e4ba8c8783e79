#include "findings/clues.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::NodeId;
using Role = report::Clue::Role;

constexpr std::size_t kMostRecords = 2'000;
constexpr std::size_t kMostClues = 48;
constexpr std::size_t kMostNeighbours = 4;
/// More weights than this have new values from training or a seed, and not from a line.
constexpr std::size_t kMostWeights = 3;

class Gatherer {
 public:
  explicit Gatherer(const Context& context) : context_(context) {}

  void add_record(const Record& record) {
    const Role role = is_rewire(record) ? Role::Rewired : Role::Edited;
    for (const Side side : kSides) {
      if (const diff::NodeRef* node = record.node(side)) add_node(side, node->id, role);
    }
    if (record->tensor && !record->tensor->pairs.empty()) {
      for (const Sides<NodeId> readers :
           pair_of(record, context_).readers | std::views::take(kMostClues))
        add(Side::Head, readers.head, role);
    }
    if (record->port && record.scope->path.empty()) add_port(*record->port);
  }

  std::vector<report::Clue> clues() const {
    std::vector<report::Clue> found;
    for (const auto& [key, nodes] : counts_ | std::views::take(kMostClues)) {
      const auto [role, is_base, origin] = key;
      const Side side = is_base ? Side::Base : Side::Head;
      found.push_back({side, role, context_[side].origins[origin], nodes});
    }
    return found;
  }

 private:
  void add(Side side, NodeId node, Role role) {
    if (node != kNone && context_[side].origin_of(node) != nullptr)
      ++counts_[{role, side == Side::Base, context_[side].nodes[node].origin}];
  }

  void add_readers(Side side, graph::ValueId value) {
    if (value == kNone) return;
    for (const graph::Use use : context_[side].uses_of(value) | std::views::take(kMostNeighbours))
      add(side, use.node, Role::Neighbour);
  }

  /// Nodes that an optimizer made have no origin, and those of a subgraph may lack one. Their
  /// neighbours stand in for them.
  void add_node(Side side, NodeId id, Role role) {
    const graph::Model& model = context_[side];
    if (model.origin_of(id) != nullptr) return add(side, id, role);
    const graph::Node& node = model.nodes[id];
    for (const graph::ValueId input : node.inputs | std::views::take(kMostNeighbours))
      add(side, model.producer_of(input), Role::Neighbour);
    add_readers(side, node.output(0));
    add(side, model.graphs[node.graph].owner, Role::Neighbour);
  }

  void add_port(const diff::PortRef& port) {
    const Side side = port.position.head == kNone ? Side::Base : Side::Head;
    const graph::Graph& main = context_[side].main();
    const graph::ValueId value =
        (port.is_input ? main.inputs : main.outputs)[port.position[side]].value;
    port.is_input ? add_readers(side, value)
                  : add(side, context_[side].producer_of(value), Role::Neighbour);
  }

  const Context& context_;
  std::map<std::tuple<Role, bool, std::uint32_t>, std::uint32_t> counts_;
};

}  // namespace

std::vector<report::Clue> clues_of(const Records& records, const Context& context) {
  if (context[Side::Base].origins.empty() && context[Side::Head].origins.empty()) return {};
  Gatherer gatherer(context);
  for (const Record& record : records | std::views::take(kMostRecords)) {
    if (record->kind != diff::Kind::WeightsChange || records.size() <= kMostWeights)
      gatherer.add_record(record);
  }
  return gatherer.clues();
}

}  // namespace archdiff::findings
