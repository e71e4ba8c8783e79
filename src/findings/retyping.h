#pragma once

#include <optional>
#include <vector>

#include "findings/records.h"

namespace archdiff::findings {

/// How the type of a port or tensor changed.
struct Retyping {
  Sides<graph::DataType> element;
  /// The distinct pairs of old and new dimensions. Empty also where the rank changed.
  std::vector<Sides<graph::Dim>> dims;
  bool same_shape = false;

  bool of_element_only() const { return same_shape && element.base != element.head; }
  bool of_dims_only() const { return !dims.empty() && element.base == element.head; }
  /// "2 → `batch`".
  Phrase dims_phrase() const;
};

/// Nothing unless the record gives a tensor type on both sides.
std::optional<Retyping> retyping_of(const Record& record);

}  // namespace archdiff::findings
