#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "precision/draft.h"
#include "precision/scheme.h"

namespace archdiff::precision {

enum class Rounding : std::uint8_t {
  TakenOut,
  /// Each value is rounded as the file says, and all arithmetic is still done in float32. So no
  /// processor's integer or 16-bit kernels have a say.
  PutBack,
  /// The same, but a value outside its static range stays as it is.
  WithinRanges,
};

/// What only the other side of a comparison tells of a model.
struct Hints {
  /// By quantizing node: the Relu or Clip that its range has taken the place of.
  std::map<NodeId, Range> activations;
  /// Quantized matrices whose counterparts are stored the other way round than a product takes
  /// them.
  std::set<ValueId> transposed;
  std::set<std::string_view> names;  // of its constants
};

/// A value that a static quantization holds to a range.
struct Limit {
  NodeId node = kNone;  // that does so, in the source
  Range range;
  ValueId before = kNone;  // the activation that the range stands for, if any
  ValueId value = kNone;
};

struct Lifted : Derived {
  std::vector<Limit> limits;    // in dataflow order
  bool rounds_weights = false;  // as it runs, so that the lifted ones show nothing of it
};

/// The same model in float32. Its weights keep the values that rounding gave them. A quantized op
/// that cannot be lifted stays as it is. `types` are those of the values, where they are known.
Lifted lift(const Model& model, std::span<const DataType> types, Rounding rounding,
            const Hints& hints = {});

/// Whether a node of a lifted model, or one that it runs, still is a quantized op.
bool is_unlifted(const Model& model, NodeId node);

}  // namespace archdiff::precision
