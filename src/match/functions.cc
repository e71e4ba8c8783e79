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

Hash hash_content(const Pairing& pairing, Side side, const graph::Function& function) {
  const Flow& flow = pairing.flow(side);
  Hash hash = 0;
  for (const VertexId member : flow.members(flow.body_of_graph[function.body])) {
    hash += pairing.signature(side, member).role;
  }
  return hash;
}

}  // namespace

FunctionPairing::FunctionPairing(Pairing& pairing, Growth& growth)
    : pairing_(pairing), growth_(growth) {
  for (const Side side : kSides)
    partners_[side].assign(pairing.flow(side).model->functions.size(), kNone);
}

bool FunctionPairing::are_unpaired(Functions functions) const {
  return functions.base != kNone && functions.head != kNone &&
         partners_.base[functions.base] == kNone && partners_.head[functions.head] == kNone;
}

Pair FunctionPairing::bodies_of(Functions functions) const {
  Pair bodies;
  for (const Side side : kSides) {
    const Flow& flow = pairing_.flow(side);
    bodies[side] = flow.body_of_graph[flow.model->functions[functions[side]].body];
  }
  return bodies;
}

void FunctionPairing::join(Functions functions) {
  partners_.base[functions.base] = functions.head;
  partners_.head[functions.head] = functions.base;
  growth_.open(bodies_of(functions));
  for (const Pair defaults :
       align_bodies(pairing_, pairing_.base().model->functions[functions.base].parameters,
                    pairing_.head().model->functions[functions.head].parameters)) {
    growth_.open(defaults);
  }
}

void FunctionPairing::pair_by_identity() {
  std::map<graph::Op, FunctionId> in_head;
  for (FunctionId id = 0; const graph::Function& function : pairing_.head().model->functions)
    in_head[function.id] = id++;
  for (FunctionId id = 0; const graph::Function& function : pairing_.base().model->functions) {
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
  pairing_.spend(pairing_.base().size() / 8);
  for (VertexId vertex = 0; vertex < pairing_.base().size(); ++vertex) {
    if (pairing_.base()[vertex].kind != Vertex::Kind::Node ||
        pairing_.is_unpaired(Side::Base, vertex))
      continue;
    const Pair calls = pairing_.pair_of(Side::Base, vertex);
    Functions callees;
    for (const Side side : kSides) {
      callees[side] = pairing_.flow(side).model->nodes[pairing_.flow(side)[calls[side]].id].callee;
    }
    if (are_unpaired(callees)) ++votes[{callees.base, callees.head}];
  }
  std::multimap<int, Functions, std::greater<>> by_votes;
  for (const auto& [callees, count] : votes)
    by_votes.insert({count, {callees.first, callees.second}});

  bool any = false;
  for (const auto& [count, callees] : by_votes) {
    if (!are_unpaired(callees) || resemblance(pairing_, bodies_of(callees)) < kLeastResemblance)
      continue;
    join(callees);
    any = true;
  }
  return any;
}

bool FunctionPairing::pair_by_content() {
  std::multimap<Hash, FunctionId> in_head;
  for (FunctionId id = 0; id < partners_.head.size(); ++id) {
    if (partners_.head[id] != kNone) continue;
    in_head.emplace(hash_content(pairing_, Side::Head, pairing_.head().model->functions[id]), id);
  }
  bool any = false;
  for (FunctionId id = 0; id < partners_.base.size(); ++id) {
    if (partners_.base[id] != kNone) continue;
    const Hash content = hash_content(pairing_, Side::Base, pairing_.base().model->functions[id]);
    const auto found = in_head.lower_bound(content);
    if (found == in_head.end() || found->first != content) continue;
    join({id, found->second});
    in_head.erase(found);
    any = true;
  }
  return any;
}

}  // namespace archdiff::match
