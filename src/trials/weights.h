#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "runtime/job.h"
#include "trials/edits.h"
#include "trials/weights_used.h"

namespace archdiff::trials {

/// Which values each weight of either side is run with. Paired weights get equal ones.
class Weights {
 public:
  /// Where the values come from.
  struct Source {
    Side side = Side::Base;
    ValueId value = kNone;
    WeightsUsed kind = WeightsUsed::Own;
    /// Nothing says that the other side has values to match, so a difference may be ours.
    bool is_guess = false;
    bool is_shared = false;   // the other side has these very values
    bool is_rounded = false;  // or nearly these
  };

  /// Unless `as_shipped`, head gets base's values.
  Weights(const Pair& pair, bool as_shipped);

  Source source_of(Side side, ValueId value) const;
  /// With `seeds_faint`, a weight so faint that it would hide all that comes before it is seeded.
  runtime::StandIn stand_in(Side side, ValueId value, bool seeds_faint) const;

  /// Whether the nodes read a weight that may be another of the other side's in disguise, as where
  /// two projections were fused. A difference between them may then be ours.
  bool may_be_rearranged(const NodeLists& nodes) const;
  /// Whether they decode a weight that the other side has in another type, or not at all. A
  /// difference between them may then be its rounding.
  bool decode_in_plain_ops(const NodeLists& nodes) const;
  /// The weights that nodes of base read, and that head has nothing in place of.
  std::vector<ValueId> dropped_by(std::span<const NodeId> nodes) const;

 private:
  bool is_faint(ValueId of_base) const;
  void link(ValuePair values, bool is_same, bool is_guess);
  void link_moved();
  void find_decoders();
  bool is_guess(Side side, ValueId value) const;

  const Pair& pair_;
  bool as_shipped_;
  Sides<std::unordered_map<ValueId, Source>> sources_;
  Sides<bool> has_unrelated_;
  Sides<std::unordered_set<NodeId>> decoders_;  // and their partners
  mutable std::unordered_map<ValueId, bool> faint_;
};

}  // namespace archdiff::trials
