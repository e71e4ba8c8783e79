#pragma once

#include <cstdint>

#include "graph/model.h"

namespace archdiff::infer {

/// What a model does with one of its inputs, as far as that limits its values or sizes.
struct InputRole {
  enum class Counts : std::uint8_t { Nothing, RowLengths, LastPosition, LongestRow };

  /// Of the smallest table that it indexes: 0 if it is no index, and 2 if the table is computed.
  std::int64_t table_rows = 0;
  bool is_mask = false;
  bool marks_padding = false;       // as a mask: it is true for what does not count
  bool is_cache = false;            // that the model appends to
  Counts counts = Counts::Nothing;  // as an op takes it
};

InputRole role_of(const graph::Model& model, const graph::Port& input);

}  // namespace archdiff::infer
