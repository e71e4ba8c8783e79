#include "results/tally.h"

#include <algorithm>

#include <fmt/format.h>

namespace archdiff::results {

Tally::Tally(const Pair& pair, const Edits& edits) : pair_(pair), edits_(edits) {
  for (const Side side : kSides) nodes_[side].resize(pair[side].nodes.size());
}

void Tally::add(const Outcome& outcome, const NodeLists& nodes) {
  for (const Side side : kSides) {
    for (const NodeId node : nodes[side])
      nodes_[side][node] = std::max(nodes_[side][node], outcome.verdict);
  }
  if (outcome.verdict < results.verdict ||
      (outcome.verdict == results.verdict && !results.reason.empty()))
    return;
  results.verdict = outcome.verdict;
  results.reason = outcome.reason;
  results.remedy = outcome.remedy;
  results.node = outcome.node;
}

void Tally::add_for_all(const Outcome& outcome) {
  NodeLists edited;
  for (const Side side : kSides) {
    for (NodeId node = 0; node < nodes_[side].size(); ++node) {
      if (edits_.nodes[side][node] != Edit::None) edited[side].push_back(node);
    }
  }
  add(outcome, edited);
}

void Tally::add_trial(const NodeLists& nodes, bool agreed) {
  for (const Side side : kSides) {
    for (const NodeId node : nodes[side])
      trials_[side].try_emplace(node, true).first->second &= agreed;
  }
}

bool Tally::has_passed_trials(Side side, NodeId node) const {
  const auto found = trials_[side].find(node);
  return found != trials_[side].end() && found->second;
}

std::string Tally::name_of(const NodeLists& nodes) const {
  const Side side = nodes.head.empty() ? Side::Base : Side::Head;
  if (nodes[side].empty()) return {};
  return describe(pair_[side], std::ranges::min(nodes[side], {}, [&](NodeId node) {
                    return pair_[side].traits_of(node).has(graph::Trait::Plumbing);
                  }));
}

std::string describe(const graph::Model& model, NodeId node) {
  const std::string_view scope = model.nodes[node].scope();
  const std::string place(scope.empty() ? model.nodes[node].name : scope);
  return fmt::format("{} {}", model.op_of(node).type,
                     place.empty() ? fmt::format("#{}", model.nodes[node].index) : place);
}

Outcome unknown_for(const Failure& failure) {
  using enum runtime::RunError::Kind;
  const std::string_view side = archdiff::name_of(failure.side);
  switch (failure.kind) {
    case NoRuntime:
      return {Verdict::Unknown, failure.what(),
              "Name an ONNX Runtime library with --runtime, in a job that may run models."};
    case Unsupported:
      return {Verdict::Unknown, fmt::format("ONNX Runtime cannot run {}: {}", side, failure.what()),
              "Give --runtime the ONNX Runtime library that you deploy."};
    case NoValues:
      return {Verdict::Unknown, fmt::format("{} cannot be run: {}", side, failure.what()),
              "Export it with the values of its tensors."};
    case OverLimit:
      return {Verdict::Unknown, fmt::format("{} reached a limit: {}", side, failure.what()),
              "Raise measure.timeout or measure.memory."};
    default:
      return {
          Verdict::Unknown,
          fmt::format("{} does not {}: {}", side, failure.at_load ? "load" : "run", failure.what()),
          failure.at_load
              ? "Check the export, or name another ONNX Runtime with --runtime."
              : "Give sizes under dims, or tensors under measure.inputs in .archdiff.yml."};
  }
}

}  // namespace archdiff::results
