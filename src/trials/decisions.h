#pragma once

#include <optional>
#include <vector>

#include "trials/trial.h"

namespace archdiff::trials {

/// One operand of a decision: a number, or a value's numbers, one of them, or one of its sizes.
struct Term {
  ValueId value = kNone;
  double number = 0;
  std::optional<std::int64_t> axis;
  std::optional<std::size_t> element;
  bool is_watched = false;  // a run has to give it, because inference does not

  auto operator<=>(const Term&) const = default;
};

/// A place where a node's result switches: where `first` passes `second`.
struct Decision {
  Side side = Side::Base;
  NodeId node = kNone;
  Term first;
  Term second;
  /// It is on activations, which only their magnitude steers. Else it is on sizes and integers.
  bool is_real = false;
  /// The change made it, so `same` needs it to have gone both ways.
  bool is_required = false;
  /// Nothing tells that it cannot, as for an If that came or went and whose condition is computed.
  bool must_turn = false;
  /// Passing is not enough: some first - second has to lie between 0 and this. It is 0 for an
  /// Equal, and how far a threshold moved.
  std::optional<double> band;
};

/// Those of a piece's nodes, and of the functions that they call.
std::vector<Decision> decisions_in(const Subject& subject, const Piece& piece,
                                   const Sizing& sizing);

}  // namespace archdiff::trials
