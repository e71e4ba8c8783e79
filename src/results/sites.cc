#include "results/sites.h"

#include <algorithm>
#include <unordered_map>

#include "results/probe.h"

namespace archdiff::results {
namespace {

using State = Probe::State;

constexpr std::size_t kMaxProbes = 600;

class SiteJudge {
 public:
  SiteJudge(const Court& court, const runtime::Sample& sample, bool whole_has_run)
      : court_(court),
        pair_(court.pair),
        sample_(sample),
        whole_has_run_(whole_has_run),
        layouts_{{pair_[Side::Base], sample.sized.shapes.base},
                 {pair_[Side::Head], sample.sized.shapes.head}},
        done_{std::vector<bool>(pair_[Side::Base].nodes.size()),
              std::vector<bool>(pair_[Side::Head].nodes.size())} {}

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
  bool is_due(Side side, NodeId node) const {
    const graph::GraphId graph = pair_[side].nodes[node].graph;
    const Edit least =
        whole_has_run_ && !is_in_branch(side, graph) ? Edit::Changed : Edit::Redefined;
    // A graph that came or went is judged with the node that runs it.
    return court_.edits.nodes[side][node] >= least && !done_[side][node] &&
           court_.tally.of(side, node) < Verdict::Unknown &&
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
    Probe last{State::Unfit,
               {{{Verdict::Unknown, "a change is too large to be run on its own",
                  "Export a model with fewer or smaller layers as well."},
                 site}}};
    bool is_open = false;
    std::size_t size = 0;
    for (const unsigned hops : {0U, 2U, 8U, 32U}) {
      const std::optional<Window> window =
          cut_window(pair_, court_.edits, layouts_, side, node, hops);
      if (!window || known_.size() > kMaxProbes) break;
      const std::size_t nodes = window->piece.nodes.base.size() + window->piece.nodes.head.size();
      if (std::exchange(size, nodes) == nodes) break;
      Probe next = probe_once(*window);
      if (next.state == State::Unfit && last.state != State::Unfit) continue;
      last = std::move(next);
      is_open = window->is_open;
      // Of a wider window that disagrees, only the blamed nodes are settled.
      if (hops == 0 || last.state == State::Agrees) site = window->core;
      if (last.state == State::Agrees || last.state == State::Differs) break;
    }
    for (const Side each : kSides) {
      for (const NodeId member : site[each]) done_[each][member] = true;
    }
    for (Ruling& ruling : last.rulings)
      enter(std::move(ruling), last.state, is_open,
            is_in_branch(side, pair_[side].nodes[node].graph));
  }

  void enter(Ruling ruling, State state, bool is_open, bool is_in_branch) {
    // The whole run has settled these, with the values that really come there.
    if (whole_has_run_ && !is_in_branch && state != State::Differs) {
      if (state == State::Unfit || is_open || ruling.outcome.verdict != Verdict::Different ||
          court_.edits.loss > 0 || court_.tally.results.verdict > Verdict::Unknown)
        return;
      ruling.outcome = {
          Verdict::Unknown,
          "the outputs agree, but a change computes other values than before on made-up "
          "activations",
          "Check that such values cannot come there, and try real tensors under measure.inputs.",
          ruling.outcome.node};
    } else if (ruling.outcome.verdict > Verdict::Unknown &&
               (is_open || (court_.edits.loss > 0 && state == State::Apart))) {
      ruling.outcome = {
          Verdict::Unknown, "a change cannot be judged apart from the rest of the model",
          "Export a model with fewer or smaller layers as well.", ruling.outcome.node};
    }
    if (ruling.outcome.verdict == Verdict::Broken &&
        court_.tally.results.verdict != Verdict::Broken)
      court_.tally.results.sizes = {sample_.dims()};
    court_.tally.add(ruling.outcome, ruling.nodes);
  }

  /// A window like an earlier one gets that one's rulings, for the nodes in the same places.
  Probe probe_once(const Window& window) {
    const auto [found, is_new] =
        known_.try_emplace(structure_of(pair_, court_.weights, layouts_, window));
    if (is_new) found->second = {probe(court_, window, layouts_, sample_), window.piece.nodes};
    auto [result, nodes] = found->second;
    for (Ruling& ruling : result.rulings) {
      for (const Side side : kSides) {
        for (NodeId& node : ruling.nodes[side])
          node = window.piece.nodes[side].at(std::ranges::find(nodes[side], node) -
                                             nodes[side].begin());
      }
      if (!is_new && !ruling.outcome.node.empty())
        ruling.outcome.node = court_.tally.name_of(ruling.nodes);
    }
    return result;
  }

  const Court& court_;
  const Pair& pair_;
  const runtime::Sample& sample_;
  bool whole_has_run_;
  Sides<Layout> layouts_;
  Sides<std::vector<bool>> done_;
  std::unordered_map<Hash, std::pair<Probe, NodeLists>> known_;
};

}  // namespace

void judge_sites(const Court& court, const runtime::Sample& sample, bool whole_has_run) {
  SiteJudge(court, sample, whole_has_run).judge();
}

}  // namespace archdiff::results
