#pragma once

#include <cstdint>
#include <unordered_map>

#include "results/edits.h"
#include "results/results.h"
#include "runtime/array.h"

namespace archdiff::results {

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

  /// With `seeds_faint`, a weight so faint that it would hide all that comes before it is seeded.
  Source source_of(Side side, ValueId value, bool seeds_faint = false) const;

  /// Throws RunError.
  runtime::Array values_of(const Source& source, graph::DataType type) const;

 private:
  bool is_faint(ValueId of_base) const;
  void link(ValuePair values, bool is_same, bool is_guess);
  void link_moved();

  const Pair& pair_;
  bool as_shipped_;
  Sides<std::unordered_map<ValueId, Source>> sources_;
  mutable std::unordered_map<ValueId, bool> faint_;
};

}  // namespace archdiff::results
