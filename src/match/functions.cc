#include "match/functions.h"

#include <algorithm>
#include <functional>
#include <map>

#include "match/bodies.h"

namespace archdiff::match {
namespace {

using graph::FunctionId;

/// Below this, a function that is called where another was is a new one, not a renamed one.
constexpr double kLeastResemblance = 0.2;

Hash hash_content(const Board& board, Side side, const graph::Function& function) {
  const Flow& flow = board.flow(side);
  Hash hash = 0;
  for (const VertexId member : flow.members(flow.body_of_graph[function.body])) {
    hash += board.signature(side, member).role;
  }
  return hash;
}

}  // namespace

FunctionPairing::FunctionPairing(Board& board, Growth& growth) : board_(board), growth_(growth) {
  for (const Side side : kSides)
    partners_[side].assign(board.flow(side).model->functions.size(), kNone);
}

bool FunctionPairing::are_free(Functions functions) const {
  return functions.base != kNone && functions.head != kNone &&
         partners_.base[functions.base] == kNone && partners_.head[functions.head] == kNone;
}

Pair FunctionPairing::bodies_of(Functions functions) const {
  Pair bodies;
  for (const Side side : kSides) {
    const Flow& flow = board_.flow(side);
    bodies[side] = flow.body_of_graph[flow.model->functions[functions[side]].body];
  }
  return bodies;
}

void FunctionPairing::join(Functions functions) {
  partners_.base[functions.base] = functions.head;
  partners_.head[functions.head] = functions.base;
  growth_.open(bodies_of(functions));
  for (const Pair defaults :
       align_bodies(board_, board_.base().model->functions[functions.base].parameters,
                    board_.head().model->functions[functions.head].parameters)) {
    growth_.open(defaults);
  }
}

void FunctionPairing::pair_by_identity() {
  std::map<graph::Op, FunctionId> in_head;
  for (FunctionId id = 0; const graph::Function& function : board_.head().model->functions)
    in_head[function.id] = id++;
  for (FunctionId id = 0; const graph::Function& function : board_.base().model->functions) {
    if (const auto found = in_head.find(function.id); found != in_head.end())
      join({id, found->second});
    ++id;
  }
}

bool FunctionPairing::pair_by_calls() {
  if (!std::ranges::contains(partners_.base, kNone) ||
      !std::ranges::contains(partners_.head, kNone))
    return false;
  std::map<std::pair<FunctionId, FunctionId>, int> votes;
  board_.spend(board_.base().size() / 8);
  for (VertexId vertex = 0; vertex < board_.base().size(); ++vertex) {
    if (board_.base()[vertex].kind != Vertex::Kind::Node || board_.is_free(Side::Base, vertex))
      continue;
    const Pair calls = board_.pair_of(Side::Base, vertex);
    Functions callees;
    for (const Side side : kSides) {
      callees[side] = board_.flow(side).model->nodes[board_.flow(side)[calls[side]].id].callee;
    }
    if (are_free(callees)) ++votes[{callees.base, callees.head}];
  }
  std::multimap<int, Functions, std::greater<>> by_votes;
  for (const auto& [callees, count] : votes)
    by_votes.insert({count, {callees.first, callees.second}});

  bool any = false;
  for (const auto& [count, callees] : by_votes) {
    if (!are_free(callees) || resemblance(board_, bodies_of(callees)) < kLeastResemblance) continue;
    join(callees);
    any = true;
  }
  return any;
}

bool FunctionPairing::pair_by_content() {
  std::multimap<Hash, FunctionId> in_head;
  for (FunctionId id = 0; id < partners_.head.size(); ++id) {
    if (partners_.head[id] != kNone) continue;
    in_head.emplace(hash_content(board_, Side::Head, board_.head().model->functions[id]), id);
  }
  bool any = false;
  for (FunctionId id = 0; id < partners_.base.size(); ++id) {
    if (partners_.base[id] != kNone) continue;
    const Hash content = hash_content(board_, Side::Base, board_.base().model->functions[id]);
    const auto found = in_head.lower_bound(content);
    if (found == in_head.end() || found->first != content) continue;
    join({id, found->second});
    in_head.erase(found);
    any = true;
  }
  return any;
}

}  // namespace archdiff::match
