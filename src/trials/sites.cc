#include "trials/sites.h"

#include <set>

namespace archdiff::trials {
namespace {

/// An edit deep down marks every If and every call on the way to it. Between the edit's own window
/// and that of the outermost, theirs would add only time, which grows steeply with the depth.
std::set<NodeId> middlemen(const Subject& subject, Side side) {
  std::set<NodeId> edited;
  for (const auto& [record, nodes] : subject.edits.nodes_of_record) {
    if (!record->function && (record->changes.empty() || !record->details.empty()))
      edited.insert(nodes[side].begin(), nodes[side].end());
  }
  const graph::Model& model = subject.pair[side];
  std::set<NodeId> nodes;
  for (const graph::Graph& inner : model.graphs) {
    if (inner.owner != kNone && inner.parent != graph::kMainGraph && !edited.contains(inner.owner))
      nodes.insert(inner.owner);
  }
  // A call in a branch keeps its window, since no input may take that branch.
  for (const graph::Function& function : model.functions) {
    for (const NodeId node : model.graphs[function.body].nodes) {
      if (model.nodes[node].callee != kNone && !edited.contains(node)) nodes.insert(node);
    }
  }
  return nodes;
}

}  // namespace

std::vector<Site> sites_of(const Subject& subject, bool has_whole_run) {
  std::vector<Site> sites;
  for (const Side side : {Side::Head, Side::Base}) {
    const graph::Model& model = subject.pair[side];
    const std::set<NodeId> skipped = middlemen(subject, side);
    for (graph::GraphId id = 0; id < model.graphs.size(); ++id) {
      // A graph that came or went is judged with the node that runs it.
      if (subject.pair.matching.graphs[side][id] == kNone || model.lies_in_fallback(id)) continue;
      const Edit least =
          has_whole_run && model.graphs[id].owner == kNone ? Edit::Changed : Edit::Slight;
      for (const NodeId node : model.graphs[id].nodes) {
        if (subject.edits.nodes[side][node] >= least && !skipped.contains(node))
          sites.push_back({side, node});
      }
    }
  }
  return sites;
}

}  // namespace archdiff::trials
