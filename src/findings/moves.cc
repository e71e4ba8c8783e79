#include "findings/moves.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "findings/ops.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::NodeId;
using graph::Trait;

constexpr std::size_t kMostMoved = 3;

/// What both ends of a move have in common.
struct Move {
  NodeId across = kNone;  // of base
  bool goes_ahead = false;
  std::multiset<std::string_view> ops;  // or what they are for

  auto operator<=>(const Move&) const = default;
};

/// The moves that `nodes`, which only `side` has, could be one end of.
std::set<Move> moves_of(const NodeRefs& nodes, Side side, const Context& context) {
  if (nodes.size() > kMostMoved) return {};
  const graph::Model& model = context[side];
  std::multiset<std::string_view> ops;
  for (const diff::NodeRef* node : nodes) {
    const graph::OpTraits& op = model.traits_of(node->id);
    // A Conv of one pixel is a MatMul and an Add.
    if (op.has(Trait::Product) || op.has(Trait::Convolution)) {
      ops = {"product"};
      break;
    }
    ops.insert(op.has(Trait::Scales) ? std::string_view("scale") : node->op);
  }

  std::set<Move> moves;
  const auto add = [&](NodeId neighbour, bool is_reader) {
    const NodeId partner = neighbour == kNone ? kNone : context.matching.nodes[side][neighbour];
    if (partner != kNone)
      moves.emplace(side == Side::Base ? neighbour : partner, is_reader == (side == Side::Head),
                    ops);
  };
  for (const diff::NodeRef* node : nodes) {
    for (const graph::ValueId input : model.nodes[node->id].inputs)
      add(model.producer_of(input), /*is_reader=*/false);
    const graph::ValueId result = model.nodes[node->id].output(0);
    if (result != kNone && model.uses_of(result).size() == 1)
      add(model.uses_of(result).front().node, /*is_reader=*/true);
  }
  return moves;
}

}  // namespace

std::vector<Records> join_moves(std::vector<Records> regions, const Context& context) {
  const auto moves_in = [&](const Records& region, Side side) {
    const diff::Kind kind = side == Side::Base ? diff::Kind::RemovedNode : diff::Kind::AddedNode;
    const bool is_one_end =
        std::ranges::all_of(region, [&](const Record& record) { return record->kind == kind; });
    return is_one_end ? moves_of(edited_nodes(region, side), side, context) : std::set<Move>();
  };
  std::map<Move, Records*> arrivals;
  for (Records& region : regions) {
    for (const Move& move : moves_in(region, Side::Head)) arrivals.try_emplace(move, &region);
  }
  for (Records& region : regions) {
    for (const Move& move : moves_in(region, Side::Base)) {
      const auto arrival = arrivals.find(move);
      if (arrival == arrivals.end() || arrival->second->empty()) continue;
      std::ranges::move(std::exchange(*arrival->second, {}), std::back_inserter(region));
      break;
    }
  }
  std::erase_if(regions, [](const Records& region) { return region.empty(); });
  return regions;
}

Phrase move_phrase(const Sides<NodeRefs>& nodes, const Context& context) {
  const std::set<Move> arrivals = moves_of(nodes.head, Side::Head, context);
  for (const Move& move : moves_of(nodes.base, Side::Base, context)) {
    if (!arrivals.contains(move)) continue;
    Phrase phrase = nodes_phrase(nodes.base, context[Side::Base]);
    const Phrase now = nodes_phrase(nodes.head, context[Side::Head]);
    const bool is_same = phrase == now;
    phrase.words(is_same ? " moved from" : "").words(move.goes_ahead ? " after " : " before ");
    phrase.code(context[Side::Base].op_of(move.across).type);
    is_same ? phrase.words(" to") : phrase.words(" → ").append(now);
    return phrase.words(move.goes_ahead ? " before it" : " after it");
  }
  return {};
}

}  // namespace archdiff::findings
