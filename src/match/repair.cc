// Growth is greedy, and one wrong pair near an edit drags its neighbours along, so that no single
// move can mend it. Repair therefore works on regions: it frees the pairs around a record, lets
// them grow again from the region's border, and keeps the result if the report got shorter. Each
// try differs from the last in the region's size, in the end that grows first, in how evidence is
// weighed, or in a pair that is forced.
#include "match/repair.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "match/cost.h"
#include "match/vertex_set.h"

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

/// The part of a region's border that gets a head start.
enum class StartFrom : std::uint8_t { Neither, Upstream, Downstream };

struct Tactic {
  std::size_t region = 0;  // vertices, of both sides
  Trust trust = Trust::Surroundings;
  StartFrom start_from = StartFrom::Neither;
  int noise = 0;
  int least_score = 1;
  std::size_t forced_rival = 0;  // from 1: the centre must pair with its nth best other partner
};

// The cheapest first, in case the budget runs out.
constexpr auto kTactics = std::to_array<Tactic>({
    {.region = 16},
    {.region = 24, .trust = Trust::Wiring, .start_from = StartFrom::Upstream},
    {.region = 24, .trust = Trust::Wiring, .start_from = StartFrom::Downstream},
    {.region = 48, .start_from = StartFrom::Upstream},
    {.region = 48, .start_from = StartFrom::Downstream},
    {.region = 24, .least_score = kFairScore},
    {.region = 24, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 24, .trust = Trust::Wiring, .forced_rival = 2},
    {.region = 12, .noise = 60},
    {.region = 32, .trust = Trust::Wiring, .noise = 40},
    {.region = 32, .noise = 60, .least_score = kFairScore},
    {.region = 16, .noise = 120},
    {.region = 64, .trust = Trust::Wiring, .start_from = StartFrom::Upstream},
    {.region = 64, .trust = Trust::Wiring, .start_from = StartFrom::Downstream},
    {.region = 64, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 64, .forced_rival = 1},
    {.region = 64, .noise = 40},
    {.region = 128},
    {.region = 128, .start_from = StartFrom::Upstream},
    {.region = 128, .start_from = StartFrom::Downstream},
    {.region = 160, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 400, .start_from = StartFrom::Upstream},
    {.region = 400, .start_from = StartFrom::Downstream},
});
constexpr int kMaxSweeps = 3;
constexpr std::size_t kLookSize = 32;
/// A region does not spread through a vertex with more edges, nor unpaired one that nests more.
constexpr std::size_t kMaxDegree = 12;
constexpr std::size_t kMaxNested = 256;

struct SideVertex {
  Side side = Side::Base;
  VertexId vertex = kNone;
};

class Repairer {
 public:
  Repairer(Pairing& pairing, Growth& growth, const Vertices& vertices)
      : pairing_(pairing),
        growth_(growth),
        cost_(pairing),
        vertices_(vertices),
        in_region_(pairing),
        tried_(pairing) {}

  bool run() {
    std::vector<SideVertex> records = find_records();
    if (records.empty()) return true;
    pair_isolated();
    bool each_tried = false;
    for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
      bool improved = unpair_costly_pairs(records);
      looks_ = {};
      for (std::size_t number = 0; number < kTactics.size(); ++number) {
        growth_.set_ranking({kTactics[number].trust, kTactics[number].noise, mix(sweep, number)});
        improved |= try_everywhere(kTactics[number], records);
        if (!pairing_.has_budget()) break;
        each_tried = true;
      }
      if (!improved || !pairing_.has_budget()) break;
      records = find_records();
    }
    growth_.set_ranking({});
    return each_tried;
  }

 private:
  bool is_record(SideVertex at) {
    const Vertex& vertex = pairing_.flow(at.side)[at.vertex];
    if (vertex.kind == Kind::Body || pairing_.is_unpaired(at.side, vertex.body)) return false;
    return (at.side == Side::Base || pairing_.is_unpaired(at.side, at.vertex)) &&
           cost_.of(at.side, at.vertex) > 0;
  }

  std::vector<SideVertex> find_records() {
    std::vector<SideVertex> records;
    for (const Side side : kSides) {
      for (const VertexId vertex : vertices_[side]) {
        if (is_record({side, vertex})) records.push_back({side, vertex});
      }
    }
    return records;
  }

  /// Equal nodes that no edge led to, such as one that nothing reads and whose input changed.
  void pair_isolated() {
    const auto key = [&](Side side, VertexId vertex) -> Hash {
      const Hash place = place_key(pairing_, side, vertex);
      const Vertex& isolated = pairing_.flow(side)[vertex];
      return place == 0 || isolated.kind != Kind::Node ? 0 : mix(place, isolated.label);
    };
    for_each_bucket(pairing_, vertices_, key, [&](const Vertices& bucket) {
      zip_unpaired(pairing_, bucket, [&](Pair pair) {
        if (!pairing_.has_budget() || !pairing_.can_join(pair)) return;
        pairing_.begin_trial();
        growth_.commit(pair);
        finish_trial(kFairScore);
      });
    });
  }

  bool unpair_costly_pairs(const std::vector<SideVertex>& records) {
    bool improved = false;
    for (const SideVertex at : records) {
      if (!pairing_.has_budget()) break;
      pairing_.begin_trial();
      release(at);
      improved |= cost_.keep_if_cheaper();
    }
    return improved;
  }

  bool try_everywhere(const Tactic& tactic, const std::vector<SideVertex>& records) {
    bool improved = false;
    tried_.clear();
    std::unordered_set<Hash> failed;  // repeated layers would all fail alike
    for (const SideVertex centre : records) {
      if (!pairing_.has_budget()) break;
      if (tried_.contains(centre.side, centre.vertex) || failed.contains(look_at(centre)) ||
          !is_record(centre))
        continue;
      const std::vector<SideVertex> region = region_around(centre, tactic.region);
      // The records near the centre would have much the same region.
      const auto near = std::span(region).first(tactic.forced_rival == 0 ? region.size() / 3 : 0);
      for (const SideVertex at : near) tried_.insert(at.side, at.vertex);
      if (regrow(tactic, centre, region)) {
        improved = true;
        looks_ = {};
        continue;
      }
      failed.insert(look_at(centre));
      for (const SideVertex at : near) failed.insert(look_at(at));
    }
    return improved;
  }

  bool regrow(const Tactic& tactic, SideVertex centre, const std::vector<SideVertex>& region) {
    const VertexId old_partner = pairing_.partner(centre.side, centre.vertex);
    pairing_.begin_trial();
    for (const SideVertex at : region) release(at);
    if (tactic.forced_rival > 0) force_rival(centre, old_partner, region, tactic.forced_rival);
    if (tactic.start_from != StartFrom::Neither) {
      for (const Pair pair : border_of(region, tactic.start_from)) growth_.look_around(pair);
      growth_.grow(kFairScore);
    }
    for (const Pair pair : border_of(region, StartFrom::Neither)) growth_.look_around(pair);
    return finish_trial(tactic.least_score);
  }

  /// Equal for records amid the same nodes, paired in the same way. 0 where there is no record.
  Hash look_at(SideVertex centre) {
    const auto [known, is_new] = looks_[centre.side].try_emplace(centre.vertex);
    Hash& look = known->second;
    if (!is_new || !is_record(centre)) return look;
    for (const auto [side, vertex] : region_around(centre, kLookSize)) {
      const Vertex& own = pairing_.flow(side)[vertex];
      const VertexId partner = pairing_.partner(side, vertex);
      const bool has_its_weights =
          partner != kNone && pairing_.flow(opposite(side))[partner].weights == own.weights;
      look = mix(look, own.label, std::to_underlying(side),
                 partner == kNone ? 0 : 1 + int{has_its_weights}, own.weights_survive,
                 is_record({side, vertex}));
    }
    return look;
  }

  bool finish_trial(int least_score) {
    growth_.grow(least_score);
    growth_.drop_proposals();
    return cost_.keep_if_cheaper();
  }

  template <typename Visit>
  void for_each_neighbour(SideVertex at, Visit visit) {
    const Flow& flow = pairing_.flow(at.side);
    pairing_.spend(1 + ((flow.inputs(at.vertex).size() + flow.readers(at.vertex).size()) / 8));
    for (const Operand& input : flow.inputs(at.vertex)) {
      if (input.is_live()) visit(SideVertex{at.side, input.from});
    }
    for (const Reader& reader : flow.readers(at.vertex)) visit(SideVertex{at.side, reader.to});
  }

  bool is_hub(SideVertex at) const {
    const Flow& flow = pairing_.flow(at.side);
    return flow.inputs(at.vertex).size() + flow.readers(at.vertex).size() > kMaxDegree;
  }

  /// The nearest vertices on both sides, nearest first.
  std::vector<SideVertex> region_around(SideVertex centre, std::size_t size) {
    in_region_.clear();
    std::vector<SideVertex> region;
    const auto add = [&](SideVertex at) {
      if (region.size() >= size || (!region.empty() && is_hub(at))) return;
      if (!in_region_.insert(at.side, at.vertex)) return;
      region.push_back(at);
      const SideVertex partner{opposite(at.side), pairing_.partner(at.side, at.vertex)};
      if (partner.vertex != kNone && in_region_.insert(partner.side, partner.vertex))
        region.push_back(partner);
    };
    add(centre);
    for (std::size_t next = 0; next < region.size() && region.size() < size; ++next) {
      for_each_neighbour(region[next], add);
    }
    return region;
  }

  /// Frees a node's pair, and all that is nested in it. Ports stay as they are.
  void release(SideVertex at) {
    if (pairing_.is_unpaired(at.side, at.vertex)) return;
    const VertexId node = pairing_.pair_of(at.side, at.vertex).base;
    const Vertex& vertex = pairing_.base()[node];
    if (vertex.kind != Kind::Node || node - vertex.nest_bound > kMaxNested) return;
    for (VertexId inner = vertex.nest_bound; inner <= node; ++inner) {
      if (!pairing_.is_unpaired(Side::Base, inner))
        pairing_.unpair(pairing_.pair_of(Side::Base, inner));
    }
  }

  std::vector<Pair> border_of(const std::vector<SideVertex>& region, StartFrom part) {
    std::vector<Pair> border;
    in_region_.clear();
    for (const SideVertex at : region) {
      if (!pairing_.is_unpaired(at.side, at.vertex)) continue;
      for_each_neighbour(at, [&](SideVertex neighbour) {
        const StartFrom lies =
            neighbour.vertex < at.vertex ? StartFrom::Upstream : StartFrom::Downstream;
        if (pairing_.is_unpaired(neighbour.side, neighbour.vertex) ||
            (part != StartFrom::Neither && part != lies))
          return;
        const Pair pair = pairing_.pair_of(neighbour.side, neighbour.vertex);
        if (in_region_.insert(Side::Base, pair.base)) border.push_back(pair);
      });
    }
    return border;
  }

  void force_rival(SideVertex centre, VertexId old_partner, const std::vector<SideVertex>& region,
                   std::size_t place) {
    std::vector<std::pair<int, Pair>> rivals;
    for (const SideVertex at : region) {
      if (at.side == centre.side || at.vertex == old_partner) continue;
      Pair pair;
      pair[centre.side] = centre.vertex;
      pair[at.side] = at.vertex;
      if (pairing_.can_join(pair) &&
          pairing_.base()[pair.base].op == pairing_.head()[pair.head].op) {
        rivals.emplace_back(-score(pairing_, pair, Trust::Wiring), pair);
      }
    }
    if (rivals.size() < place) return;
    std::ranges::stable_sort(rivals, {}, &std::pair<int, Pair>::first);
    growth_.commit(rivals[place - 1].second);
  }

  Pairing& pairing_;
  Growth& growth_;
  Cost cost_;
  const Vertices& vertices_;
  VertexSet in_region_;
  VertexSet tried_;
  Sides<std::unordered_map<VertexId, Hash>> looks_;  // since the pairs last changed
};

}  // namespace

bool repair(Pairing& pairing, Growth& growth, const Vertices& vertices) {
  return Repairer(pairing, growth, vertices).run();
}

}  // namespace archdiff::match
