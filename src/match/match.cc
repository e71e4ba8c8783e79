// Which node of head is which node of base? Names and file order cannot say: exporters renumber,
// and after an inserted layer most names survive on the wrong nodes. So the matcher works on the
// dataflow, in three steps:
//
//   1. Anchor: pair the ports, and the nodes whose role or whose weights are unique (growth.cc).
//   2. Grow from the anchors along edges, best evidence first (evidence.cc, growth.cc, seeds.cc).
//   3. Repair: keep layers whole (layers.cc), and grow the regions around records again, as long as
//      the report gets shorter (cost.cc, repair.cc).
//
// Take two layers with the weights a and b, and a new one with n between them:
//
//   base   x → MatMul(a) → Relu → MatMul(b) → Relu → y
//   head   x → MatMul(a) → Relu → MatMul(n) → Relu → MatMul(b) → Relu → y
//
// The anchors are x, y, MatMul(a) and MatMul(b). The last Relus lie between two pairs, so they pair
// next. Base's first Relu follows MatMul(a) like head's first, and precedes MatMul(b) like head's
// second. Either choice leaves one MatMul and one Relu unpaired, so repair finds nothing shorter.
//
// Anchors can mislead. Where the report is longer than the counts of ops call for, all three steps
// run again from other anchors, and the shorter report wins.
//
// docs/changes.md tells where this can be wrong. It can never hide a change: the differ checks.
#include "match/match.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "match/cost.h"
#include "match/functions.h"
#include "match/growth.h"
#include "match/layers.h"
#include "match/ports.h"
#include "match/repair.h"
#include "match/seeds.h"
#include "match/to_matching.h"
#include "support/parallel.h"

namespace archdiff::match {
namespace {

// A step is about one score. Matching an unchanged vertex takes a handful.
constexpr std::uint64_t kBaseBudget = 6'000'000;
constexpr std::uint64_t kBudgetPerVertex = 30;

enum class Anchors : std::uint8_t {
  Usual,
  /// Not the values of weights. One more layer in a seeded export shifts the random numbers, so
  /// equal values then stand in other places.
  WithoutValues,
  /// Also the nodes that every layer has, in order. Growth alone would run along a chain of experts
  /// that got longer, and on into the next layer.
  WithRepeats,
};

Pairing start_pairing(Sides<const graph::Model*> models, const Options& options, Anchors anchors) {
  const bool by_values = anchors != Anchors::WithoutValues;
  const PortNames port_names =
      read_port_names(*models.base, *models.head, options.ignore_port_names, by_values);
  Sides<Flow> flows;
  Sides<std::vector<Signature>> signatures;
  for_each_side(options.threads, [&](Side side) {
    flows[side] = make_flow(*models[side], *models[opposite(side)], port_names);
    if (!by_values) {
      for (Vertex& vertex : flows[side].vertices) vertex.weights = 0;
    }
    signatures[side] = signatures_of(flows[side]);
  });
  for_each_side(options.threads,
                [&](Side side) { mark_against(flows[side], flows[opposite(side)]); });
  const std::uint64_t budget =
      kBaseBudget + (kBudgetPerVertex * (flows.base.size() + flows.head.size()));
  return {std::move(flows), std::move(signatures), options.budget.value_or(budget),
          options.threads};
}

Vertices all_vertices(const Pairing& pairing) {
  Vertices vertices;
  for (const Side side : kSides) {
    vertices[side].resize(pairing.flow(side).size());
    std::ranges::iota(vertices[side], 0U);
  }
  return vertices;
}

struct Attempt {
  Matching matching;
  int cost = 0;  // of all but the values of weights
  std::vector<Anchors> worth_trying;
};

/// The cost of the records that no matching can do without.
int least_cost(const Pairing& pairing) {
  std::unordered_map<Hash, int> growth;
  for (const Side side : kSides) {
    for (const Vertex& vertex : pairing.flow(side).vertices)
      growth[vertex.label] += side == Side::Head ? 1 : -1;
  }
  Sides<int> surplus;
  for (const auto& [label, count] : growth)
    surplus[count > 0 ? Side::Head : Side::Base] += std::abs(count);
  return Cost::kRecord * std::max(surplus.base, surplus.head);
}

/// Some weights are on both sides, and several others of like nodes are not.
bool were_weights_redrawn(const Pairing& pairing) {
  std::unordered_map<Hash, Sides<std::size_t>> others;
  std::size_t kept = 0;
  for (const Side side : kSides) {
    for (const Vertex& vertex : pairing.flow(side).vertices) {
      if (vertex.weights != 0) ++(vertex.weights_survive ? kept : others[vertex.label][side]);
    }
  }
  std::size_t redrawn = 0;
  for (const auto& [label, count] : others) redrawn += std::min(count.base, count.head);
  return kept > 0 && redrawn > std::max(1UZ, kept / 100);
}

std::vector<Anchors> other_anchors(const Pairing& pairing, int cost) {
  std::vector<Anchors> anchors;
  if (cost <= Cost::kRecord) return anchors;
  const int excess = (cost - least_cost(pairing)) / Cost::kRecord;
  if (excess > 0 && were_weights_redrawn(pairing)) anchors.push_back(Anchors::WithoutValues);
  if (std::cmp_greater(excess, 5 + (pairing.base().size() / 500)))
    anchors.push_back(Anchors::WithRepeats);
  return anchors;
}

Attempt attempt(Sides<const graph::Model*> models, const Options& options, Anchors anchors) {
  Pairing pairing = start_pairing(models, options, anchors);
  const Vertices vertices = all_vertices(pairing);
  Growth growth(pairing);
  FunctionPairing functions(pairing, growth);

  growth.open({pairing.base().body_of_graph[graph::kMainGraph],
               pairing.head().body_of_graph[graph::kMainGraph]});
  functions.pair_by_identity();
  if (anchors == Anchors::WithRepeats) seed_repeats(pairing, growth, vertices);
  do {
    grow_with_seeds(pairing, growth, vertices);
  } while ((pairing.has_budget() && functions.pair_by_calls()) || functions.pair_by_content());
  pair_remaining_ports(pairing, growth, vertices);

  align_layers(pairing, growth, vertices);
  const bool repaired = repair(pairing, growth, vertices);
  settle_model_ports(pairing, options.ignore_port_names);
  const int cost = Cost(pairing).of_structure(vertices);

  Attempt result{to_matching(pairing), cost};
  result.matching.functions = functions.partners();
  result.matching.coarse = !repaired;
  if (anchors == Anchors::Usual) result.worth_trying = other_anchors(pairing, cost);
  return result;
}

}  // namespace

Matching match_models(const graph::Model& base, const graph::Model& head, const Options& options) {
  Attempt best = attempt({&base, &head}, options, Anchors::Usual);
  for (const Anchors anchors : std::exchange(best.worth_trying, {})) {
    Attempt other = attempt({&base, &head}, options, anchors);
    if (other.cost <= best.cost - Cost::kRecord) best = std::move(other);
  }
  return std::move(best.matching);
}

}  // namespace archdiff::match
