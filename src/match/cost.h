#pragma once

#include <vector>

#include "match/board.h"
#include "match/buckets.h"
#include "match/marks.h"

namespace archdiff::match {

/// Estimates how long a report the pairs on the board would give.
class Cost {
 public:
  /// The cost of one record.
  static constexpr int kRecord = 100;

  explicit Cost(Board& board) : board_(board), traced_(board), affected_(board) {}

  /// Of a free vertex, or of the pair that it is in.
  int of(Side side, VertexId vertex);

  /// Ends the board's trial, and keeps its moves only if they lower the cost.
  bool keep_if_cheaper();

 private:
  int of_pair(Pair pair);
  int of_replacement(Pair pair, int rewired_slots, bool a_slot_agrees);
  bool output_moved(Sides<Operand> read) const;
  bool reach_same_value(Sides<Operand> read);
  Vertices affected_by(const Vertices& changed);
  int total(const Vertices& vertices);

  Board& board_;
  Marks traced_;
  Marks affected_;
  Sides<std::vector<Operand>> trace_;  // scratch
};

}  // namespace archdiff::match
