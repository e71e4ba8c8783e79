#include "match/evidence.h"

#include <algorithm>
#include <ranges>

namespace archdiff::match {
namespace {

/// Enough edges to judge by, and a bound on the cost of a node with thousands.
constexpr std::size_t kEdgesJudged = 24;

namespace points {
constexpr int kSameOp = 40;
constexpr int kOpsInSurplus = 10;  // gained if the counts of ops call for a replacement, else lost
constexpr int kSameAttributes = 10;
constexpr int kSameLabel = 12;
constexpr int kWeights = 30;  // gained if they are the same, lost if they belong elsewhere
constexpr int kStep = 4;
constexpr int kOpStep = 3;
constexpr int kCone = 10;
constexpr int kRole = 8;
constexpr int kEdge = 16;
constexpr int kEdgeInOtherSlot = 6;
constexpr int kBrokenEdge = 14;
constexpr int kName = 1;
}  // namespace points

struct Edges {
  int agreeing = 0;
  int broken = 0;   // both ends are paired, but with others
  int support = 0;  // in points
};

/// A value that many read says little about which of them is which.
int worth_of_reading(std::size_t readers) {
  return readers == 1 ? points::kEdge : readers <= 4 ? points::kEdge / 2 : points::kEdge / 8;
}

Edges judge_inputs(const Pairing& pairing, Pair pair) {
  Edges edges;
  const auto base = pairing.base().inputs(pair.base);
  const auto head = pairing.head().inputs(pair.head);
  for (std::size_t slot = 0; slot < std::min({base.size(), head.size(), kEdgesJudged}); ++slot) {
    if (pairing.agree(base[slot], head[slot])) {
      ++edges.agreeing;
      edges.support += worth_of_reading(pairing.base().readers(base[slot].from).size());
    } else if (base[slot].is_live() && head[slot].is_live() &&
               !pairing.is_unpaired(Side::Base, base[slot].from) &&
               !pairing.is_unpaired(Side::Head, head[slot].from)) {
      ++edges.broken;
    }
  }
  return edges;
}

Edges judge_readers(const Pairing& pairing, Pair pair, Side side) {
  Edges edges;
  const Side other = opposite(side);
  const auto readers = pairing.flow(side).readers(pair[side]);
  for (const Reader& reader : readers.first(std::min(readers.size(), kEdgesJudged))) {
    if (pairing.is_unpaired(side, reader.to)) continue;
    const auto inputs = pairing.flow(other).inputs(pairing.partner(side, reader.to));
    if (reader.slot >= inputs.size() || !inputs[reader.slot].is_live()) continue;
    const Operand& read = inputs[reader.slot];
    if (read.from == pair[other]) {
      ++edges.agreeing;
      edges.support +=
          read.from_slot == reader.from_slot ? points::kEdge : points::kEdgeInOtherSlot;
    } else if (std::ranges::contains(inputs.first(std::min(inputs.size(), kEdgesJudged)),
                                     pair[other], &Operand::from)) {
      edges.support += points::kEdgeInOtherSlot;
    } else if (!pairing.is_unpaired(other, read.from)) {
      ++edges.broken;
    }
  }
  return edges;
}

int likeness(const Neighbourhood& base, const Neighbourhood& head) {
  return (points::kStep * base.steps_shared(head)) +
         (points::kOpStep * base.op_steps_shared(head)) +
         (base.cone == head.cone ? points::kCone : 0);
}

int label_points(const Vertex& base, const Vertex& head) {
  int total = base.name == head.name ? points::kName : 0;
  if (base.op != head.op) {
    total +=
        base.op_in_surplus && head.op_in_surplus ? points::kOpsInSurplus : -points::kOpsInSurplus;
  } else {
    total += points::kSameOp + (base.attributes == head.attributes ? points::kSameAttributes : 0) +
             (base.label == head.label ? points::kSameLabel : 0);
  }
  if (base.weights_survive || head.weights_survive) {
    total += base.weights == head.weights ? points::kWeights : -points::kWeights;
  }
  return total;
}

/// Whether a short run of single readers on each side ends in the same pair.
bool runs_meet(const Pairing& pairing, Pair pair) {
  for (int step = 0; step < 3; ++step) {
    for (const Side side : kSides) {
      const auto readers = pairing.flow(side).readers(pair[side]);
      if (readers.size() != 1 || !pairing.is_unpaired(side, readers.front().to)) return false;
      pair[side] = readers.front().to;
    }
    if (readers_in_common(pairing, pair) > 0) return true;
  }
  return false;
}

/// Neither is the last node of a larger rewrite.
bool read_only_pairs(const Pairing& pairing, Pair pair) {
  return std::ranges::all_of(kSides, [&](Side side) {
    return std::ranges::none_of(
        pairing.flow(side).inputs(pair[side]) | std::views::take(kEdgesJudged),
        [&](const Operand& input) {
          return input.is_live() && pairing.is_unpaired(side, input.from);
        });
  });
}

/// Nodes of different ops pair only where one took the other's place.
bool in_same_place(const Pairing& pairing, Pair pair, const Edges& inputs, const Edges& readers) {
  const Signature& base = pairing.signature(Side::Base, pair.base);
  const Signature& head = pairing.signature(Side::Head, pair.head);

  if (readers.agreeing > 0) {
    return share_an_operand(pairing, pair) || base.upstream.op_steps_shared(head.upstream) > 0 ||
           read_only_pairs(pairing, pair);
  }
  return inputs.agreeing > 0 &&
         (base.downstream.op_steps_shared(head.downstream) > 0 || runs_meet(pairing, pair));
}

}  // namespace

bool share_an_operand(const Pairing& pairing, Pair pair) {
  const auto head = pairing.head().inputs(pair.head) | std::views::take(kEdgesJudged);
  return std::ranges::any_of(
      pairing.base().inputs(pair.base) | std::views::take(kEdgesJudged), [&](const Operand& base) {
        return std::ranges::any_of(
            head, [&](const Operand& other) { return pairing.agree(base, other); });
      });
}

int readers_in_common(const Pairing& pairing, Pair pair) {
  return judge_readers(pairing, pair, Side::Base).agreeing;
}

int score(const Pairing& pairing, Pair pair, Trust trust) {
  const Vertex& base = pairing.base()[pair.base];
  const Vertex& head = pairing.head()[pair.head];
  const Edges inputs = judge_inputs(pairing, pair);
  const Edges readers = judge_readers(pairing, pair, Side::Base);
  if (base.op != head.op && !in_same_place(pairing, pair, inputs, readers)) return 0;

  const Signature& base_sign = pairing.signature(Side::Base, pair.base);
  const Signature& head_sign = pairing.signature(Side::Head, pair.head);
  const int broken =
      inputs.broken + std::max(readers.broken, judge_readers(pairing, pair, Side::Head).broken);
  const int surroundings = likeness(base_sign.upstream, head_sign.upstream) +
                           likeness(base_sign.downstream, head_sign.downstream) +
                           (base_sign.role == head_sign.role ? points::kRole : 0);
  const int wiring = std::min(inputs.support, 2 * points::kEdge) +
                     std::min(readers.support, 2 * points::kEdge) -
                     (points::kBrokenEdge * std::min(broken, 4));
  // Without the surroundings, an edge would outweigh all of a node's constants.
  const int label_again = base.label == head.label ? 2 * points::kSameLabel : 0;
  const int total =
      label_points(base, head) + (trust == Trust::Surroundings
                                      ? surroundings + wiring
                                      : (surroundings / 6) + (2 * wiring) + label_again);
  return std::clamp(total, 1, kMaxScore);
}

}  // namespace archdiff::match
