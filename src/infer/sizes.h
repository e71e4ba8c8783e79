#pragma once

#include <array>
#include <cstdint>

#include "graph/model.h"
#include "infer/shapes.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::infer {

/// Where the sizes of symbols start, by what they stand for.
struct SizePlan {
  std::int64_t batch = 1;
  std::int64_t length = 1;
  std::int64_t past = 1;   // of a cache
  std::int64_t image = 1;  // height and width
  /// Each further symbol of a kind is larger than the one before, so that a mix-up shows.
  bool distinct = false;
};

/// Two choices between which each kind of symbol grows at its own rate, so that what depends on one
/// shows.
inline constexpr std::array<SizePlan, 2> kUnlikePlans{
    {{.batch = 2, .length = 11, .past = 5, .image = 64, .distinct = true},
     {.batch = 3, .length = 19, .past = 7, .image = 160, .distinct = true}}};

struct Sized {
  DimValues dims;
  Sides<Shapes> shapes;
};

/// Sizes for the symbols of both sides that the graph accepts, as near to `plan` as can be found.
/// Base alone chooses those that it has. A side may be null, and then `matching` too.
Sized choose_sizes(Sides<const graph::Model*> models, const match::Matching* matching,
                   const graph::DimSettings& given, const SizePlan& plan = {},
                   unsigned threads = 1);

}  // namespace archdiff::infer
