// Which node of head is which node of base? Names and file order cannot say: exporters renumber,
// and after an inserted layer most names survive on the wrong nodes. So the matcher works on the
// dataflow, in three steps:
//
//   1. Anchor: pair the ports, and the nodes whose role or whose weights are unique (growth.cc).
//   2. Grow from the anchors along edges, best evidence first (evidence.cc, growth.cc, seeds.cc).
//   3. Repair the regions around records, as long as the report gets shorter (cost.cc, repair.cc).
//
// docs/matching.md tells where this can be wrong. It can never hide a change: the differ checks.
#include "match/match.h"

#include <map>
#include <numeric>

#include "match/functions.h"
#include "match/growth.h"
#include "match/repair.h"
#include "match/seeds.h"
#include "match/to_matching.h"
#include "support/parallel.h"

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

// A step is about one score. Matching an unchanged vertex takes a handful.
constexpr std::uint64_t kBaseBudget = 6'000'000;
constexpr std::uint64_t kBudgetPerVertex = 30;

Pairing start_pairing(Sides<const graph::Model*> models, const Options& options) {
  const PortNames port_names =
      read_port_names(*models.base, *models.head, options.ignore_port_names);
  Sides<Flow> flows;
  Sides<std::vector<Signature>> signatures;
  parallel_for(kSides.size(), options.threads, [&](std::size_t number) {
    const Side side = kSides.at(number);
    flows[side] = make_flow(*models[side], *models[opposite(side)], port_names);
    signatures[side] = signatures_of(flows[side]);
  });
  for (const Side side : kSides) mark_against(flows[side], flows[opposite(side)]);
  const std::uint64_t budget =
      kBaseBudget + (kBudgetPerVertex * (flows.base.size() + flows.head.size()));
  return {std::move(flows), std::move(signatures), options.budget.value_or(budget)};
}

Vertices all_vertices(const Pairing& pairing) {
  Vertices vertices;
  for (const Side side : kSides) {
    vertices[side].resize(pairing.flow(side).size());
    std::ranges::iota(vertices[side], 0U);
  }
  return vertices;
}

/// Ports that neither a name nor an edge could pair are the same if they stand in the same place.
void pair_ports_in_place(Pairing& pairing, Growth& growth, const Vertices& vertices) {
  const auto key = [&](Side side, VertexId vertex) -> Hash {
    const Flow& flow = pairing.flow(side);
    const Vertex& port = flow[vertex];
    const Hash place = place_key(pairing, side, vertex);
    if (place == 0 || port.kind == Kind::Node) return 0;
    const graph::Graph& graph = flow.model->graphs[flow[port.body].id];
    const graph::TypeId type =
        (port.kind == Kind::Input ? graph.inputs : graph.outputs)[port.id].type;
    const auto element =
        type == kNone ? graph::DataType::Undefined : flow.model->types[type].element;
    return mix(place, port.id, std::to_underlying(element));
  };
  for_each_bucket(pairing, vertices, key, [&](const Vertices& bucket) {
    const Pair ports{bucket.base.front(), bucket.head.front()};
    if (pairing.can_join(ports)) growth.commit(ports);
  });
  growth.grow();
}

/// Callers bind ports by name, so in the end a name wins over whatever the dataflow suggested.
void pair_ports_by_name(Pairing& pairing) {
  Sides<std::map<std::pair<Kind, Hash>, VertexId>> named;
  for (const Side side : kSides) {
    const Flow& flow = pairing.flow(side);
    for (const VertexId member : flow.members(flow.body_of_graph[graph::kMainGraph])) {
      if (flow[member].is_named && flow[member].attributes == 0)
        named[side][{flow[member].kind, flow[member].name}] = member;
    }
  }
  for (const auto& [name, base] : named.base) {
    const auto head = named.head.find(name);
    if (head == named.head.end()) continue;
    const Pair ports{base, head->second};
    for (const Side side : kSides) {
      if (!pairing.is_unpaired(side, ports[side]))
        pairing.unpair(pairing.pair_of(side, ports[side]));
    }
    pairing.join(ports);
  }
}

}  // namespace

Matching match_models(const graph::Model& base, const graph::Model& head, const Options& options) {
  Pairing pairing = start_pairing({&base, &head}, options);
  const Vertices vertices = all_vertices(pairing);
  Growth growth(pairing);
  FunctionPairing functions(pairing, growth);

  growth.open({pairing.base().body_of_graph[graph::kMainGraph],
               pairing.head().body_of_graph[graph::kMainGraph]});
  functions.pair_by_identity();
  do {
    grow_with_seeds(pairing, growth, vertices);
  } while ((pairing.has_budget() && functions.pair_by_calls()) || functions.pair_by_content());
  pair_ports_in_place(pairing, growth, vertices);
  const bool repaired = repair(pairing, growth, vertices);
  if (!options.ignore_port_names) pair_ports_by_name(pairing);

  Matching matching = to_matching(pairing);
  matching.functions = functions.partners();
  matching.coarse = !repaired;
  return matching;
}

}  // namespace archdiff::match
