#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "match/flow.h"
#include "match/signature.h"
#include "support/sides.h"

namespace archdiff::match {

using Pair = Sides<VertexId>;

/// The two flows and the pairs made so far. Moves can be taken back, so that they can be tried.
class Pairing {
 public:
  struct Move {
    Pair pair;
    bool joined = true;
  };

  Pairing(Sides<Flow> flows, Sides<std::vector<Signature>> signatures, std::uint64_t budget,
          unsigned threads)
      : flows_(std::move(flows)),
        signatures_(std::move(signatures)),
        budget_(budget),
        threads_(threads) {
    for (const Side side : kSides) partners_[side].assign(flows_[side].size(), kNone);
  }

  const Flow& flow(Side side) const { return flows_[side]; }
  const Flow& base() const { return flows_.base; }
  const Flow& head() const { return flows_.head; }
  const Signature& signature(Side side, VertexId vertex) const { return signatures_[side][vertex]; }

  VertexId partner(Side side, VertexId vertex) const { return partners_[side][vertex]; }
  bool is_unpaired(Side side, VertexId vertex) const { return partner(side, vertex) == kNone; }
  /// The pair that a vertex is in.
  Pair pair_of(Side side, VertexId vertex) const {
    return side == Side::Base ? Pair{vertex, partner(side, vertex)}
                              : Pair{partner(side, vertex), vertex};
  }
  bool are_paired(VertexId base, VertexId head) const { return partners_.base[base] == head; }
  bool agree(const Operand& base, const Operand& head) const {
    return base.is_live() && head.is_live() && are_paired(base.from, head.from) &&
           base.from_slot == head.from_slot;
  }
  /// Both are unpaired and of one kind, in graphs that are paired.
  bool can_join(Pair pair) const {
    const Vertex& base = flows_.base[pair.base];
    const Vertex& head = flows_.head[pair.head];
    return is_unpaired(Side::Base, pair.base) && is_unpaired(Side::Head, pair.head) &&
           base.kind == head.kind && are_paired(base.body, head.body);
  }

  void join(Pair pair) { make_move({pair, true}); }
  void unpair(Pair pair) { make_move({pair, false}); }
  void make_move(const Move& move) {
    apply(move.pair, move.joined);
    if (on_trial_) moves_.push_back(move);
  }

  void begin_trial() {
    on_trial_ = true;
    moves_.clear();
  }
  /// The trial's moves stay valid until the next one begins.
  std::span<const Move> end_trial() {
    on_trial_ = false;
    return moves_;
  }
  void undo_trial() {
    for (const Move& move : moves_ | std::views::reverse) apply(move.pair, !move.joined);
  }

  unsigned threads() const { return threads_; }

  void spend(std::uint64_t steps) { spent_ += steps; }
  std::uint64_t spent() const { return spent_; }
  bool has_budget() const { return spent_ < budget_; }

 private:
  void apply(Pair pair, bool joined) {
    partners_.base[pair.base] = joined ? pair.head : kNone;
    partners_.head[pair.head] = joined ? pair.base : kNone;
  }

  Sides<Flow> flows_;
  Sides<std::vector<Signature>> signatures_;
  Sides<std::vector<VertexId>> partners_;
  std::vector<Move> moves_;
  bool on_trial_ = false;
  std::uint64_t spent_ = 0;
  std::uint64_t budget_;
  unsigned threads_;
};

}  // namespace archdiff::match
