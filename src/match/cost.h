#pragma once

#include <vector>

#include "match/buckets.h"
#include "match/pairing.h"
#include "match/vertex_set.h"

namespace archdiff::match {

/// Estimates how long a report the pairs made so far would give.
class Cost {
 public:
  /// The cost of one record.
  static constexpr int kRecord = 100;

  explicit Cost(Pairing& pairing) : pairing_(pairing), traced_(pairing), affected_(pairing) {}

  /// Of an unpaired vertex, or of the pair that it is in.
  int of(Side side, VertexId vertex);

  /// Of all `vertices`, whatever became of their weights.
  int of_structure(const Vertices& vertices) &&;

  /// Ends the trial, and keeps its moves only if they lower the cost.
  bool keep_if_cheaper() { return keep_if_saves(1); }
  bool keep_unless_dearer() { return keep_if_saves(0); }

 private:
  bool keep_if_saves(int least);
  int of_pair(Pair pair);
  int of_replacement(Pair pair, int rewired_slots, bool a_slot_agrees);
  bool output_moved(Sides<Operand> read) const;
  bool reach_same_value(Sides<Operand> read);
  Vertices affected_by(const Vertices& changed);
  int total(const Vertices& vertices);

  Pairing& pairing_;
  int parted_weights_ = 98;  // a record too, but a milder one than a rewire
  int heavy_node_ = 1;       // breaks a tie: it is the Div that crosses a MatMul
  VertexSet traced_;
  VertexSet affected_;
  Sides<std::vector<Operand>> trace_;  // scratch
};

}  // namespace archdiff::match
