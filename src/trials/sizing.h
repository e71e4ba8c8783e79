#pragma once

#include <span>
#include <vector>

#include "infer/sizes.h"
#include "trials/edits.h"

namespace archdiff::trials {

/// What a run takes. Limits count these, and no seconds, so that they are the same on every
/// machine.
struct Cost {
  double operations = 0;
  double bytes = 0;  // of all the values that it reads and computes

  Cost operator+(Cost more) const { return {operations + more.operations, bytes + more.bytes}; }
  bool fits(Cost limit) const { return operations <= limit.operations && bytes <= limit.bytes; }
};

inline constexpr Cost kCheapCost{1e9, 0x1p26};  // of a trial that nothing depends on
inline constexpr Cost kWholeCost{2e10, 0x1p29};
inline constexpr Cost kWindowCost{1e11, 0x1p31};
inline constexpr Cost kBudget{2e12, 0x1p37};  // for all trials of a pair

/// 0 if that is not known.
double bytes_of(const infer::Fact* fact);

/// What inference found out about both sides, at one choice of sizes.
struct Sizing {
  Sizing(const Pair& pair, infer::Sized sized);

  /// Of the side whose nodes take more.
  Cost cost_of(const Pair& pair, Sides<std::span<const NodeId>> nodes) const;
  bool have_same_dims(ValuePair values) const;
  /// The first node that cannot run at these sizes, whatever the values. May be null.
  const infer::Fault* certain_fault(Side side) const;

  graph::DimValues dims;       // of the symbols in the inputs
  graph::SymbolSet corrected;  // those that the graph did not take at the first guess
  Sides<infer::Shapes> shapes;
  Sides<std::vector<const infer::Fact*>> facts;  // by value; null if unknown
  Sides<std::vector<const infer::Run*>> runs;    // by graph; null for one that never runs
  Sides<std::vector<std::uint64_t>> operations;  // by node
};

/// Whether head's annotations contradict what it computes, where base's do not.
bool is_newly_misdeclared(const Pair& pair, const Sides<infer::Shapes>& shapes);

/// Whether head says more of some value's type than base does, or something else.
bool has_new_annotations(const Pair& pair);

}  // namespace archdiff::trials
