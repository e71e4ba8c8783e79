#include "results/sites.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "results/probe.h"

namespace archdiff::results {
namespace {

using State = Probe::State;

constexpr std::size_t kMaxProbes = 600;
/// Where a whole model was rewritten, each of its nodes would try for the same window in vain.
constexpr std::size_t kMaxTooLarge = 100;

Outcome too_many_windows() {
  return {Verdict::Unknown, "the changes are too many or too large for each to be run on its own",
          "Compare fewer changes at a time, or export the model with fewer layers as well."};
}

class SiteJudge {
 public:
  SiteJudge(const Context& context, const runtime::Sample& sample,
            const std::optional<Outcome>& obstacle)
      : context_(context),
        pair_(context.pair),
        sample_(sample),
        whole_has_run_(!obstacle),
        undecided_(obstacle.value_or(
            Outcome{Verdict::Unknown, "a change in a subgraph cannot be judged apart from the rest",
                    "Test the model on inputs that reach it."})),
        layouts_(layouts_of(pair_, sample.sized.shapes)),
        done_{std::vector<bool>(pair_[Side::Base].nodes.size()),
              std::vector<bool>(pair_[Side::Head].nodes.size())} {
    skip_middlemen();
  }

  void judge() {
    for (const Side side : {Side::Head, Side::Base}) {
      for (const graph::Graph& graph : pair_[side].graphs) {
        for (const NodeId node : graph.nodes) {
          if (is_due(side, node)) judge_site(side, node);
        }
      }
    }
  }

 private:
  /// An edit deep down marks every If and every call on the way to it. Between the edit's own
  /// window and that of the outermost, theirs would add only time, which grows steeply with the
  /// depth.
  void skip_middlemen() {
    Sides<std::set<NodeId>> edited;
    for (const auto& [record, nodes] : context_.edits.nodes_of_record) {
      if (record->function || (!record->changes.empty() && record->details.empty())) continue;
      for (const Side side : kSides) edited[side].insert(nodes[side].begin(), nodes[side].end());
    }
    for (const Side side : kSides) {
      const graph::Model& model = pair_[side];
      for (const graph::Graph& inner : model.graphs) {
        if (inner.owner != kNone && &model.graphs[inner.parent] != &model.main() &&
            !edited[side].contains(inner.owner))
          done_[side][inner.owner] = true;
      }
      // A call in a branch keeps its window, since no input may take that branch.
      for (const graph::Function& function : model.functions) {
        for (const NodeId node : model.graphs[function.body].nodes) {
          if (model.nodes[node].callee != kNone && !edited[side].contains(node))
            done_[side][node] = true;
        }
      }
    }
  }

  bool is_due(Side side, NodeId node) const {
    const graph::GraphId graph = pair_[side].nodes[node].graph;
    const Edit least =
        whole_has_run_ && !is_in_branch(side, graph) ? Edit::Changed : Edit::Redefined;
    // A graph that came or went is judged with the node that runs it.
    return context_.edits.nodes[side][node] >= least && !done_[side][node] &&
           context_.tally.of(side, node) < Verdict::Different &&
           pair_.matching.graphs[side][graph] != kNone && !pair_[side].lies_in_fallback(graph) &&
           (layouts_[side].runs[graph] != nullptr ||
            layouts_[opposite(side)].runs[pair_.matching.graphs[side][graph]] != nullptr);
  }

  bool is_in_branch(Side side, graph::GraphId graph) const {
    return pair_[side].graphs[graph].owner != kNone;
  }

  void judge_site(Side side, NodeId node) {
    NodeLists site;
    site[side] = {node};
    Probe last{State::Unfit, {{undecided_, site}}};
    std::optional<Window> widest;
    bool is_past_limit = false;
    for (const unsigned hops : {0U, 2U, 8U, 32U}) {
      is_past_limit = known_.size() > kMaxProbes || too_large_ > kMaxTooLarge;
      if (is_past_limit || !can_have_window(pair_, layouts_, side, node)) break;
      std::optional<Window> window =
          cut_window(pair_, context_.edits, context_.tally, layouts_, side, node, hops);
      if (!window && hops == 0) {
        ++too_large_;
        is_past_limit = true;
      }
      if (!window || (widest && window->piece.nodes == widest->piece.nodes)) break;
      Probe next = probe_once(*window, /*blames=*/false);
      if (next.state == State::Unfit && last.state != State::Unfit) continue;
      last = std::move(next);
      // Of a wider window that disagrees, only the blamed nodes are settled.
      if (hops == 0 || last.state == State::Agrees) site = window->core;
      widest = std::move(window);
      if (last.state == State::Agrees || last.state == State::Differs) break;
    }
    if (last.state == State::Apart) last = probe_once(*widest, /*blames=*/true);
    for (const Side each : kSides) {
      for (const NodeId member : site[each]) done_[each][member] = true;
    }
    const graph::Graph& graph = pair_[side].graphs[pair_[side].nodes[node].graph];
    const bool is_doubtful =
        widest && (widest->is_open || (widest->is_quantized && last.state == State::Apart));
    context_.tally.add_trial(site, /*agreed=*/true);
    for (const Cause& cause : last.causes) {
      context_.tally.add_trial(cause.nodes, /*agreed=*/false);
      // A function's callers may have changed with it, and their own windows hold all of it.
      if (graph.function == kNone || graph.owner != kNone || last.state == State::Differs)
        enter(cause, last.state, is_doubtful, graph.owner != kNone);
    }
    if (last.state == State::Unfit && (is_past_limit || context_.runner.has_ended()))
      enter_untried(is_past_limit ? too_many_windows() : last.causes.front().outcome, site);
  }

  /// No other run has the values that their window would have had, so they cannot be `same`. They
  /// can be `close`, which promises no more than that the outputs of a whole run are.
  void enter_untried(const Outcome& why, const NodeLists& nodes) {
    if (!whole_has_run_ || context_.edits.loss == 0) context_.tally.add(why, nodes);
  }

  /// A cause `is_doubtful` if what we made up may be what makes the difference.
  void enter(Cause cause, State state, bool is_doubtful, bool is_in_branch) {
    // The whole run has settled these, with the values that really come there.
    const bool is_failure = cause.outcome.verdict == Verdict::Broken;
    if (whole_has_run_ && !is_in_branch && (state != State::Differs || is_failure)) {
      if (state == State::Unfit || is_doubtful || cause.outcome.verdict < Verdict::Different ||
          context_.tally.results.verdict > Verdict::Unknown)
        return;
      cause.outcome = {
          Verdict::Unknown,
          "the outputs agree, but a change computes other values than before on made-up "
          "activations",
          "Check that such values cannot come there, and try real tensors under measure.inputs in "
          ".archdiff.yml.",
          cause.outcome.node};
    } else if (cause.outcome.verdict > Verdict::Unknown && is_doubtful) {
      cause.outcome = undecided_;
    }
    if (cause.outcome.verdict == Verdict::Broken &&
        context_.tally.results.verdict != Verdict::Broken)
      context_.tally.results.sizes = {sample_.dims()};
    context_.tally.add(cause.outcome, cause.nodes);
  }

  /// A window like an earlier one gets that one's causes, for the nodes in the same places.
  Probe probe_once(const Window& window, bool blames) {
    const auto [found, is_new] = known_.try_emplace(
        mix(structure_of(pair_, context_.weights, layouts_, window), blames ? 1 : 0));
    if (is_new)
      found->second = {probe(context_, window, layouts_, sample_, blames, forced_),
                       window.piece.nodes};

    auto [result, nodes] = found->second;
    for (Cause& cause : result.causes) {
      for (const Side side : kSides) {
        for (NodeId& node : cause.nodes[side])
          node = window.piece.nodes[side].at(std::ranges::find(nodes[side], node) -
                                             nodes[side].begin());
      }
      if (!is_new && !cause.outcome.node.empty())
        cause.outcome.node = context_.tally.name_of(cause.nodes);
    }
    return result;
  }

  const Context& context_;
  const Pair& pair_;
  const runtime::Sample& sample_;
  bool whole_has_run_;
  Outcome undecided_;
  Sides<Layout> layouts_;
  Sides<std::vector<bool>> done_;
  std::unordered_map<Hash, std::pair<Probe, NodeLists>> known_;
  std::vector<ValuePair> forced_;
  std::size_t too_large_ = 0;
};

}  // namespace

void judge_sites(const Context& context, const runtime::Sample& sample,
                 const std::optional<Outcome>& obstacle) {
  SiteJudge(context, sample, obstacle).judge();
}

}  // namespace archdiff::results
