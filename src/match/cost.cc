#include "match/cost.h"

#include <algorithm>

#include "match/evidence.h"

namespace archdiff::match {
namespace {

using Kind = Vertex::Kind;

constexpr std::size_t kMaxTraced = 48;
constexpr std::size_t kMaxAffected = 2'000;

// Counting records alone would be a poor guide, because a replacement absorbs anything.
constexpr int kReplacement = 115;
constexpr int kFurtherSlot = 5;
constexpr int kSlotOfReplacement = 25;
constexpr int kOutOfPlace = 2 * Cost::kRecord;
constexpr int kConstant = 102;
constexpr int kMostForOneNode = 190;

}  // namespace

int Cost::of(Side side, VertexId vertex) {
  if (!pairing_.is_unpaired(side, vertex)) return of_pair(pairing_.pair_of(side, vertex));
  const Flow& flow = pairing_.flow(side);
  const auto inputs = flow.inputs(vertex);
  const bool is_heavy = flow[vertex].weights != 0 ||
                        (inputs.size() > 1 && inputs[0].is_live() && inputs[1].is_live());
  return kRecord + (flow[vertex].weights_survive ? parted_weights_ / 4 : 0) +
         (is_heavy ? heavy_node_ : 0);
}

int Cost::of_pair(Pair pair) {
  const Vertex& base = pairing_.base()[pair.base];
  const Vertex& head = pairing_.head()[pair.head];
  const auto base_inputs = pairing_.base().inputs(pair.base);
  const auto head_inputs = pairing_.head().inputs(pair.head);
  const std::size_t slots = std::max(base_inputs.size(), head_inputs.size());
  pairing_.spend(1 + (slots / 8));

  int rewired = 0;
  int agreeing = 0;
  int constants = 0;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const Sides<Operand> read{slot < base_inputs.size() ? base_inputs[slot] : Operand{},
                              slot < head_inputs.size() ? head_inputs[slot] : Operand{}};
    if (read.base.is_live() || read.head.is_live()) {
      ++(pairing_.agree(read.base, read.head) || output_moved(read) || reach_same_value(read)
             ? agreeing
             : rewired);
    } else if (read.base.constant != read.head.constant) {
      ++(read.base.constant == 0 || read.head.constant == 0 ? rewired : constants);
    }
  }
  const bool parts_weights =
      (base.weights_survive || head.weights_survive) && base.weights != head.weights;
  const int weights = parts_weights ? parted_weights_ : 0;
  if (base.op != head.op) return of_replacement(pair, rewired + constants, agreeing > 0) + weights;

  const bool attributes_differ = base.kind == Kind::Node && base.attributes != head.attributes;
  const int wiring = rewired == 0 ? 0 : kRecord + (kFurtherSlot * std::min(rewired - 1, 8));
  const int records = (attributes_differ ? kRecord : 0) + (constants * kConstant) + wiring;
  // Whatever differs on a node that kept its place, removing it and adding it again is no better.
  const bool capped = records > kMostForOneNode &&
                      (agreeing > 0 || rewired == 0 || share_an_operand(pairing_, pair) ||
                       readers_in_common(pairing_, pair) > 0);
  return (capped ? kMostForOneNode : records) + weights;
}

int Cost::of_replacement(Pair pair, int rewired_slots, bool a_slot_agrees) {
  const bool reads_nothing =
      std::ranges::none_of(pairing_.base().inputs(pair.base), &Operand::is_live) &&
      std::ranges::none_of(pairing_.head().inputs(pair.head), &Operand::is_live);
  const bool feeds_nothing =
      pairing_.base().readers(pair.base).empty() && pairing_.head().readers(pair.head).empty();
  const bool reads_alike = a_slot_agrees || reads_nothing || share_an_operand(pairing_, pair);
  const int slots = kSlotOfReplacement * std::min(rewired_slots, 3);
  if (feeds_nothing ? !reads_alike : readers_in_common(pairing_, pair) == 0)
    return kReplacement + slots + kOutOfPlace;
  return kReplacement + slots + (reads_alike ? 0 : kRecord);
}

/// The same node gives both, and it gained or lost outputs: it has the record, not each reader.
bool Cost::output_moved(Sides<Operand> read) const {
  if (!read.base.is_live() || !read.head.is_live() ||
      !pairing_.are_paired(read.base.from, read.head.from))
    return false;
  return pairing_.base()[read.base.from].attributes != pairing_.head()[read.head.from].attributes;
}

/// Traces back through unpaired vertices, as the differ will, but only so far.
bool Cost::reach_same_value(Sides<Operand> read) {
  traced_.clear();
  Sides<bool> reaches_constant;
  for (const Side side : kSides) {
    std::vector<Operand>& trace = trace_[side];
    trace.assign(1, read[side]);
    for (std::size_t next = 0; next < trace.size() && next < kMaxTraced; ++next) {
      const Operand operand = trace[next];
      reaches_constant[side] |= operand.constant != 0;
      if (!operand.is_live() || !traced_.insert(side, operand.from) ||
          !pairing_.is_unpaired(side, operand.from))
        continue;
      const auto inputs = pairing_.flow(side).inputs(operand.from);
      for (const Operand& input : inputs.first(std::min(inputs.size(), kMaxTraced)))
        trace.push_back(input);
    }
    pairing_.spend(trace.size() / 4);
  }
  // A whole block was added or removed here, and the way back most likely leads through it.
  if ((trace_.base.size() > kMaxTraced) != (trace_.head.size() > kMaxTraced)) return true;
  const auto is_paired = [&](Side side) {
    return [this, side](const Operand& operand) {
      return operand.is_live() && !pairing_.is_unpaired(side, operand.from);
    };
  };
  for (const Operand& base : trace_.base) {
    if (!is_paired(Side::Base)(base) ||
        !traced_.contains(Side::Head, pairing_.partner(Side::Base, base.from)))
      continue;
    if (std::ranges::any_of(trace_.head,
                            [&](const Operand& head) { return pairing_.agree(base, head); }))
      return true;
  }
  // A constant that is now cast or dequantized on its way.
  return reaches_constant.base && reaches_constant.head &&
         std::ranges::none_of(trace_.base, is_paired(Side::Base)) &&
         std::ranges::none_of(trace_.head, is_paired(Side::Head));
}

/// The vertices whose cost may depend on the partners of `changed`. Pairs count on the base side.
Vertices Cost::affected_by(const Vertices& changed) {
  affected_.clear();
  Vertices affected;
  const auto add = [&](Side side, VertexId vertex) {
    if (vertex != kNone && affected_.insert(side, vertex)) affected[side].push_back(vertex);
  };
  for (const Side side : kSides) {
    const Flow& flow = pairing_.flow(side);
    for (const VertexId vertex : changed[side]) add(side, vertex);
    for (std::size_t next = 0; next < affected[side].size(); ++next) {
      const VertexId vertex = affected[side][next];
      const bool traced_through =
          pairing_.is_unpaired(side, vertex) && affected[side].size() < kMaxAffected;
      if (next >= changed[side].size() && !traced_through) continue;
      for (const Reader& reader : flow.readers(vertex)) add(side, reader.to);
    }
    for (const VertexId vertex : changed[side]) {
      for (const Operand& input : flow.inputs(vertex)) add(side, input.from);
    }
  }
  for (const VertexId vertex : affected.head) add(Side::Base, pairing_.partner(Side::Head, vertex));
  pairing_.spend((affected.base.size() + affected.head.size()) / 2);
  return affected;
}

int Cost::total(const Vertices& vertices) {
  int sum = 0;
  for (const VertexId vertex : vertices.base) sum += of(Side::Base, vertex);
  for (const VertexId vertex : vertices.head)
    sum += pairing_.is_unpaired(Side::Head, vertex) ? of(Side::Head, vertex) : 0;
  return sum;
}

int Cost::of_structure(const Vertices& vertices) && {
  parted_weights_ = heavy_node_ = 0;
  return total(vertices);
}

bool Cost::keep_if_saves(int least) {
  const std::span<const Pairing::Move> moves = pairing_.end_trial();
  // A vertex's first move tells its partner before the trial.
  Vertices changed;
  affected_.clear();
  for (const Pairing::Move& move : moves) {
    for (const Side side : kSides) {
      const VertexId before = move.joined ? kNone : move.pair[opposite(side)];
      if (affected_.insert(side, move.pair[side]) &&
          pairing_.partner(side, move.pair[side]) != before) {
        changed[side].push_back(move.pair[side]);
      }
    }
  }
  if (changed.base.empty() && changed.head.empty()) return false;

  const Vertices affected = affected_by(changed);
  const int after = total(affected);
  pairing_.undo_trial();
  if (total(affected) - after < least) return false;
  for (const Pairing::Move& move : moves) pairing_.make_move(move);
  return true;
}

}  // namespace archdiff::match
