#include "metrics/coverage.h"

#include <algorithm>
#include <set>

namespace archdiff::metrics {
namespace {

constexpr std::size_t kMostOps = 5;

bool all_known(std::span<const infer::Fact* const> facts) {
  return std::ranges::all_of(facts, [](const infer::Fact* fact) {
    return fact == nullptr || fact->has_shape() || fact->kind == infer::Fact::Kind::Other;
  });
}

/// Whether knowledge ends at this node, as opposed to somewhere before or inside it.
bool is_frontier(const infer::Run& run, const infer::Step& step, const infer::Call& call) {
  if (!step.understood) return true;
  if (step.nested != graph::kNone) return !run.nested[step.nested].repeats;
  return all_known(call.inputs) && !all_known(results_of(call));
}

}  // namespace

CoverageTally::CoverageTally(const graph::Model& model, const infer::Shapes& shapes)
    : model_(model), shapes_(shapes), can_happen_(shapes.runs.size()), states_(model.nodes.size()) {
  can_happen_.back() = true;
  for (std::size_t run = shapes.runs.size(); run-- > 0;) {
    if (!can_happen_[run]) continue;
    for (const infer::Nested& nested : shapes.runs[run].nested) {
      for (const infer::RunId inner : nested.runs) {
        if (inner != nested.never_taken) can_happen_[inner] = true;
      }
    }
  }
}

void CoverageTally::note(infer::RunId run, graph::NodeId node, bool counted) {
  if (can_happen_[run])
    states_[node] = std::max(states_[node], counted ? State::Counted : State::Missed);
}

void CoverageTally::write_to(Figure& figure) const {
  figure.coverage.counted = std::ranges::count(states_, State::Counted);
  figure.coverage.nodes = figure.coverage.counted + std::ranges::count(states_, State::Missed);
  if (figure.coverage.complete()) return;

  std::set<graph::OpId> seen;
  for (std::size_t id = 0; id < shapes_.runs.size(); ++id) {
    const infer::Run& run = shapes_.runs[id];
    for (std::size_t step = 0; can_happen_[id] && step < run.steps.size(); ++step) {
      const infer::Call call = run.call(model_, step);
      if (is_frontier(run, run.steps[step], call) && seen.insert(call.node.op).second) {
        figure.unknown_ops.push_back(to_string(model_.ops[call.node.op]));
      }
    }
  }
  std::ranges::sort(figure.unknown_ops);
  figure.unknown_ops.resize(std::min(figure.unknown_ops.size(), kMostOps));
}

}  // namespace archdiff::metrics
