// Two passes. The first walks the paired graphs and notes each one's records, while the pairs of
// constants are gathered so that they can be compared once, in parallel. The second nests each
// graph's records in a record for its owner.
#include "diff/diff.h"

#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "diff/attributes.h"
#include "diff/describe.h"
#include "diff/nodes.h"
#include "diff/opsets.h"
#include "diff/ports.h"

namespace archdiff::diff {
namespace {

using graph::Attribute;
using graph::GraphId;
using graph::NodeId;
using Changes = std::vector<Change>;

void append(Changes& changes, Changes more) {
  if (changes.empty()) {
    changes = std::move(more);
  } else {
    std::ranges::move(more, std::back_inserter(changes));
  }
}

std::string graph_name(const Attribute& attribute, std::size_t position) {
  return attribute.is_list ? fmt::format("{}[{}]", attribute.name, position) : attribute.name;
}

Change one_sided(Kind kind, Side side, const graph::Graph& graph) {
  Change change{.kind = kind, .severity = Severity::Moderate, .details = {{Field::Nodes}}};
  change.details.front().value[side] = std::ssize(graph.nodes);
  return change;
}

FunctionRef describe_function(const graph::Function& function) {
  return {function.id.domain, function.id.type, function.id.overload, function.calls};
}

class Differ {
 public:
  explicit Differ(const MatchedModels& models)
      : models_(models),
        tensors_(models),
        wiring_(models, tensors_),
        ports_(models, wiring_, tensors_),
        parameters_(models),
        opsets_(models),
        notes_(models[Side::Head].graphs.size()) {}

  Diff run() && {
    compare_graphs({graph::kMainGraph, graph::kMainGraph});
    for (graph::FunctionId id = 0; id < models_[Side::Head].functions.size(); ++id) {
      const graph::FunctionId partner = models_.matching.functions.head[id];
      if (partner == kNone) continue;
      compare_graphs(
          {models_[Side::Base].functions[partner].body, models_[Side::Head].functions[id].body});
      compare_graphs_in(models_[Side::Head].functions[id].parameters);
    }
    for (PlacedChange& placed : tensors_.compare(compared_))
      notes_[placed.graph].changes.push_back(std::move(placed.change));

    Changes changes = opsets_.of_model();
    if (auto record = unknown_fields_record(models_[Side::Base].unknown_fields,
                                            models_[Side::Head].unknown_fields)) {
      changes.push_back(*std::move(record));
    }
    append(changes, collect(graph::kMainGraph));
    append(changes, function_records());
    return {std::move(changes), std::move(tensors_).pairs()};
  }

 private:
  /// A pair of nodes with subgraphs.
  struct Owner {
    Ids nodes;
    Changes own_attributes;
  };
  struct Notes {
    Changes changes;
    std::vector<Owner> owners;
  };

  static std::optional<Change> unknown_fields_record(const std::string& base,
                                                     const std::string& head) {
    Change change{.kind = Kind::ChangedAttrs, .severity = Severity::Minor};
    compare_unknown_fields(base, head, change.details);
    return change.details.empty() ? std::nullopt : std::optional(std::move(change));
  }

  void compare_graphs(Ids graphs) {
    compared_.push_back(graphs);
    Notes& notes = notes_[graphs.head];
    notes.changes = ports_.compare(graphs);
    if (auto record =
            unknown_fields_record(models_[Side::Base].graphs[graphs.base].unknown_fields,
                                  models_[Side::Head].graphs[graphs.head].unknown_fields)) {
      notes.changes.push_back(*std::move(record));
    }
    for (const Side side : kSides) {
      const graph::Graph& graph = models_[side].graphs[graphs[side]];
      std::multimap<graph::ValueId, std::uint32_t> outputs;
      for (std::uint32_t position = 0; const graph::Port& port : graph.outputs)
        outputs.emplace(port.value, position++);
      for (const NodeId node : graph.nodes) {
        const NodeId partner = models_.matching.nodes[side][node];
        if (partner == kNone) {
          if (parameter_behind(models_[side], node) != nullptr) continue;
          notes.changes.push_back(added_or_removed(models_, side, node, outputs));
        } else if (side == Side::Head) {
          compare_pair({partner, node}, notes);
        }
      }
    }
  }

  void compare_pair(Ids nodes, Notes& notes) {
    if (!have_same_op(models_, nodes)) {
      notes.changes.push_back(replacement(models_, nodes));
      return;
    }
    Changes changes = compare_nodes(models_, nodes, wiring_);
    const auto owns_graphs = [&](Side side) {
      return std::ranges::any_of(
          models_[side].nodes[nodes[side]].attributes,
          [](const Attribute& attribute) { return !attribute.graphs().empty(); });
    };
    if (std::ranges::any_of(kSides, owns_graphs)) {
      Owner owner{nodes};
      if (!changes.empty() && changes.back().kind == Kind::ChangedAttrs) {
        owner.own_attributes.push_back(std::move(changes.back()));
        changes.pop_back();
      }
      notes.owners.push_back(std::move(owner));
      compare_graphs_in(models_[Side::Head].nodes[nodes.head].attributes);
    }
    std::ranges::move(changes, std::back_inserter(notes.changes));
  }

  void compare_graphs_in(std::span<const Attribute> head_attributes) {
    for (const Attribute& attribute : head_attributes) {
      for (const GraphId graph : attribute.graphs()) {
        if (const GraphId partner = models_.matching.graphs.head[graph]; partner != kNone)
          compare_graphs({partner, graph});
      }
    }
  }

  Changes collect(GraphId head_graph) {
    Changes changes = std::move(notes_[head_graph].changes);
    for (Owner& owner : notes_[head_graph].owners) {
      Changes inner = collect_in({models_[Side::Base].nodes[owner.nodes.base].attributes,
                                  models_[Side::Head].nodes[owner.nodes.head].attributes});
      if (inner.empty()) {
        append(changes, std::move(owner.own_attributes));
        continue;
      }
      const Severity severity = worst_of(inner);
      const Kind kind =
          severity == Severity::Minor ? Kind::ChangedAttrs : Kind::SubgraphStructureChange;
      Change nest = node_record(models_, kind, severity, owner.nodes);
      // The node may have only one changed_attrs record.
      append(kind == Kind::ChangedAttrs ? nest.changes : changes, std::move(owner.own_attributes));
      append(nest.changes, std::move(inner));
      changes.push_back(std::move(nest));
    }
    return changes;
  }

  /// The records of the graphs that two lists of attributes hold.
  Changes collect_in(Sides<std::span<const Attribute>> attributes) {
    Changes changes;
    for (const Side side : kSides) {
      for (const Attribute& attribute : attributes[side]) {
        for (std::size_t position = 0; const GraphId graph : attribute.graphs()) {
          Changes inner;
          if (models_.matching.graphs[side][graph] == kNone) {
            inner.push_back(
                one_sided(side == Side::Base ? Kind::RemovedSubgraph : Kind::AddedSubgraph, side,
                          models_[side].graphs[graph]));
          } else if (side == Side::Head) {
            inner = collect(graph);
          }
          for (Change& change : inner) change.subgraph = graph_name(attribute, position);
          append(changes, std::move(inner));
          ++position;
        }
      }
    }
    return changes;
  }

  Changes function_records() {
    Changes changes;
    for (const Side side : kSides) {
      for (graph::FunctionId id = 0; id < models_[side].functions.size(); ++id) {
        const graph::Function& function = models_[side].functions[id];
        const graph::FunctionId partner = models_.matching.functions[side][id];
        if (partner != kNone && side == Side::Base) continue;
        Change change = partner != kNone ? function_change({partner, id})
                                         : one_sided(side == Side::Base ? Kind::RemovedFunction
                                                                        : Kind::AddedFunction,
                                                     side, models_[side].graphs[function.body]);
        change.function = describe_function(function);
        if (change.severity != Severity::None) changes.push_back(std::move(change));
      }
    }
    return changes;
  }

  Change function_change(Ids functions) {
    const graph::Function& base = models_[Side::Base].functions[functions.base];
    const graph::Function& head = models_[Side::Head].functions[functions.head];
    Change change{.kind = Kind::FunctionChange, .changes = opsets_.of_function(functions)};
    if (auto details = parameters_.compare(functions); !details.empty()) {
      change.changes.push_back(
          {.kind = Kind::ChangedAttrs, .severity = Severity::Minor, .details = std::move(details)});
    }
    append(change.changes, collect(head.body));
    append(change.changes, collect_in({base.parameters, head.parameters}));
    change.severity = worst_of(change.changes);
    if (base.id != head.id) {  // a runtime may choose its own kernel by the name
      change.details.push_back({Field::Name, {to_string(base.id), to_string(head.id)}});
      change.severity = Severity::Moderate;
    }
    return change;
  }

  const MatchedModels& models_;
  TensorPairs tensors_;
  Wiring wiring_;
  Ports ports_;
  Parameters parameters_;
  OpsetComparison opsets_;
  std::vector<Notes> notes_;  // by head's graph
  std::vector<Ids> compared_;
};

}  // namespace

Diff diff_models(const graph::Model& base, const graph::Model& head,
                 const match::Matching& matching, const Options& options) {
  const MatchedModels models{{{&base, &head}, matching}, options};
  return Differ(models).run();
}

Severity worst_of(std::span<const Change> changes) {
  Severity worst = Severity::None;
  for (const Change& change : changes) worst = std::max(worst, change.severity);
  return worst;
}

}  // namespace archdiff::diff
