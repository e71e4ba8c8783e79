// Growth is greedy, and one wrong pair near an edit drags its neighbours along, so that no single
// move can mend it. Repair therefore works on regions: it frees the pairs around a record, lets
// them grow again from the region's rim, and keeps the result if the report got shorter. Each try
// differs from the last in the region's size, in the end that grows first, in how evidence is
// weighed, or in a pair that is forced.
#include "match/repair.h"

#include <algorithm>
#include <array>

#include "match/cost.h"
#include "match/marks.h"

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

/// The part of a region's rim that gets a head start.
enum class Lead : std::uint8_t { Neither, Upstream, Downstream };

struct Attempt {
  std::size_t region = 0;  // vertices, of both sides
  Trust trust = Trust::Surroundings;
  Lead lead = Lead::Neither;
  int noise = 0;
  int least_score = 1;
  std::size_t forced_rival = 0;  // from 1: the centre must pair with its nth best other partner
};

// The cheapest first, in case the budget runs out.
constexpr auto kAttempts = std::to_array<Attempt>({
    {.region = 16},
    {.region = 24, .trust = Trust::Wiring, .lead = Lead::Upstream},
    {.region = 24, .trust = Trust::Wiring, .lead = Lead::Downstream},
    {.region = 48, .lead = Lead::Upstream},
    {.region = 48, .lead = Lead::Downstream},
    {.region = 24, .least_score = kFairScore},
    {.region = 24, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 24, .trust = Trust::Wiring, .forced_rival = 2},
    {.region = 12, .noise = 60},
    {.region = 32, .trust = Trust::Wiring, .noise = 40},
    {.region = 32, .noise = 60, .least_score = kFairScore},
    {.region = 16, .noise = 120},
    {.region = 64, .trust = Trust::Wiring, .lead = Lead::Upstream},
    {.region = 64, .trust = Trust::Wiring, .lead = Lead::Downstream},
    {.region = 64, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 64, .forced_rival = 1},
    {.region = 64, .noise = 40},
    {.region = 128},
    {.region = 128, .lead = Lead::Upstream},
    {.region = 128, .lead = Lead::Downstream},
    {.region = 160, .trust = Trust::Wiring, .forced_rival = 1},
    {.region = 400, .lead = Lead::Upstream},
    {.region = 400, .lead = Lead::Downstream},
});
constexpr int kMaxSweeps = 3;
/// A region does not spread through a vertex with more edges, nor free one that nests more.
constexpr std::size_t kMaxDegree = 12;
constexpr std::size_t kMaxNested = 256;

struct Spot {
  Side side = Side::Base;
  VertexId vertex = kNone;
};

class Repairer {
 public:
  Repairer(Board& board, Growth& growth, const Vertices& vertices)
      : board_(board),
        growth_(growth),
        cost_(board),
        vertices_(vertices),
        in_region_(board),
        tried_(board) {}

  bool run() {
    std::vector<Spot> records = find_records();
    if (records.empty()) return true;
    pair_strays();
    bool each_tried = false;
    for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
      bool improved = part_costly_pairs(records);
      for (std::size_t number = 0; number < kAttempts.size(); ++number) {
        growth_.set_temper({kAttempts[number].trust, kAttempts[number].noise, mix(sweep, number)});
        improved |= try_everywhere(kAttempts[number], records);
        if (!board_.has_budget()) break;
        each_tried = true;
      }
      if (!improved || !board_.has_budget()) break;
      records = find_records();
    }
    growth_.set_temper({});
    return each_tried;
  }

 private:
  bool is_record(Spot spot) {
    const Vertex& vertex = board_.flow(spot.side)[spot.vertex];
    if (vertex.kind == Kind::Body || board_.is_free(spot.side, vertex.body)) return false;
    return (spot.side == Side::Base || board_.is_free(spot.side, spot.vertex)) &&
           cost_.of(spot.side, spot.vertex) > 0;
  }

  std::vector<Spot> find_records() {
    std::vector<Spot> records;
    for (const Side side : kSides) {
      for (const VertexId vertex : vertices_[side]) {
        if (is_record({side, vertex})) records.push_back({side, vertex});
      }
    }
    return records;
  }

  /// Equal nodes that no edge led to, such as one that nothing reads and whose input changed.
  void pair_strays() {
    const auto key = [&](Side side, VertexId vertex) -> Hash {
      const Hash place = place_key(board_, side, vertex);
      const Vertex& stray = board_.flow(side)[vertex];
      return place == 0 || stray.kind != Kind::Node ? 0 : mix(place, stray.label);
    };
    for_each_bucket(board_, vertices_, key, [&](const Vertices& bucket) {
      zip_free(board_, bucket, [&](Pair pair) {
        if (!board_.has_budget() || !board_.can_join(pair)) return;
        board_.begin_trial();
        growth_.commit(pair);
        finish_trial(kFairScore);
      });
    });
  }

  bool part_costly_pairs(const std::vector<Spot>& records) {
    bool improved = false;
    for (const Spot spot : records) {
      if (!board_.has_budget()) break;
      board_.begin_trial();
      release(spot);
      improved |= cost_.keep_if_cheaper();
    }
    return improved;
  }

  bool try_everywhere(const Attempt& attempt, const std::vector<Spot>& records) {
    bool improved = false;
    tried_.clear();
    for (const Spot centre : records) {
      if (!board_.has_budget()) break;
      if (!tried_.contains(centre.side, centre.vertex) && is_record(centre))
        improved |= regrow(attempt, centre);
    }
    return improved;
  }

  bool regrow(const Attempt& attempt, Spot centre) {
    const std::vector<Spot> region = region_around(centre, attempt.region);
    // The records near the centre would have much the same region.
    const std::size_t near = attempt.forced_rival == 0 ? region.size() / 3 : 0;
    for (const Spot spot : std::span(region).first(near)) tried_.insert(spot.side, spot.vertex);

    const VertexId old_partner = board_.partner(centre.side, centre.vertex);
    board_.begin_trial();
    for (const Spot spot : region) release(spot);
    if (attempt.forced_rival > 0) force_rival(centre, old_partner, region, attempt.forced_rival);
    if (attempt.lead != Lead::Neither) {
      for (const Pair pair : rim_of(region, attempt.lead)) growth_.look_around(pair);
      growth_.grow(kFairScore);
    }
    for (const Pair pair : rim_of(region, Lead::Neither)) growth_.look_around(pair);
    return finish_trial(attempt.least_score);
  }

  bool finish_trial(int least_score) {
    growth_.grow(least_score);
    growth_.drop_proposals();
    return cost_.keep_if_cheaper();
  }

  template <typename Visit>
  void for_each_neighbour(Spot spot, Visit visit) {
    const Flow& flow = board_.flow(spot.side);
    board_.spend(1 + ((flow.inputs(spot.vertex).size() + flow.readers(spot.vertex).size()) / 8));
    for (const Operand& input : flow.inputs(spot.vertex)) {
      if (input.is_live()) visit(Spot{spot.side, input.from});
    }
    for (const Reader& reader : flow.readers(spot.vertex)) visit(Spot{spot.side, reader.to});
  }

  bool is_hub(Spot spot) const {
    const Flow& flow = board_.flow(spot.side);
    return flow.inputs(spot.vertex).size() + flow.readers(spot.vertex).size() > kMaxDegree;
  }

  /// The nearest vertices on both sides, nearest first.
  std::vector<Spot> region_around(Spot centre, std::size_t size) {
    in_region_.clear();
    std::vector<Spot> region;
    const auto add = [&](Spot spot) {
      if (region.size() >= size || (!region.empty() && is_hub(spot))) return;
      if (!in_region_.insert(spot.side, spot.vertex)) return;
      region.push_back(spot);
      const Spot partner{opposite(spot.side), board_.partner(spot.side, spot.vertex)};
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
  void release(Spot spot) {
    if (board_.is_free(spot.side, spot.vertex)) return;
    const VertexId node = board_.pair_of(spot.side, spot.vertex).base;
    const Vertex& vertex = board_.base()[node];
    if (vertex.kind != Kind::Node || node - vertex.nest_bound > kMaxNested) return;
    for (VertexId inner = vertex.nest_bound; inner <= node; ++inner) {
      if (!board_.is_free(Side::Base, inner)) board_.part(board_.pair_of(Side::Base, inner));
    }
  }

  std::vector<Pair> rim_of(const std::vector<Spot>& region, Lead part) {
    std::vector<Pair> rim;
    in_region_.clear();
    for (const Spot spot : region) {
      if (!board_.is_free(spot.side, spot.vertex)) continue;
      for_each_neighbour(spot, [&](Spot neighbour) {
        const Lead lies = neighbour.vertex < spot.vertex ? Lead::Upstream : Lead::Downstream;
        if (board_.is_free(neighbour.side, neighbour.vertex) ||
            (part != Lead::Neither && part != lies))
          return;
        const Pair pair = board_.pair_of(neighbour.side, neighbour.vertex);
        if (in_region_.insert(Side::Base, pair.base)) rim.push_back(pair);
      });
    }
    return rim;
  }

  void force_rival(Spot centre, VertexId old_partner, const std::vector<Spot>& region,
                   std::size_t place) {
    std::vector<std::pair<int, Pair>> rivals;
    for (const Spot spot : region) {
      if (spot.side == centre.side || spot.vertex == old_partner) continue;
      Pair pair;
      pair[centre.side] = centre.vertex;
      pair[spot.side] = spot.vertex;
      if (board_.can_join(pair) && board_.base()[pair.base].op == board_.head()[pair.head].op) {
        rivals.emplace_back(-score(board_, pair, Trust::Wiring), pair);
      }
    }
    if (rivals.size() < place) return;
    std::ranges::stable_sort(rivals, {}, &std::pair<int, Pair>::first);
    growth_.commit(rivals[place - 1].second);
  }

  Board& board_;
  Growth& growth_;
  Cost cost_;
  const Vertices& vertices_;
  Marks in_region_;
  Marks tried_;
};

}  // namespace

bool repair(Board& board, Growth& growth, const Vertices& vertices) {
  return Repairer(board, growth, vertices).run();
}

}  // namespace archdiff::match
