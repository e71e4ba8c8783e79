#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "infer/shapes.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::infer {

/// A dimension of an input that has no fixed size.
struct Axis {
  enum class Kind : std::uint8_t { Batch, Length, Past, Image };

  std::string name;  // as in DimValues; perhaps an expression
  graph::SymbolSet symbols;
  Kind kind = Kind::Length;
  bool of_mask = false;
  bool of_cache = false;
};

std::vector<Axis> open_axes(const graph::Model& model);

/// Where the sizes of symbols start, by what they stand for.
struct SizePlan {
  std::int64_t batch = 1;
  std::int64_t length = 1;
  std::int64_t past = 1;   // of a cache
  std::int64_t image = 1;  // height and width
  /// Each further symbol of a kind is larger than the one before, so that a mix-up shows.
  bool distinct = false;

  bool operator==(const SizePlan&) const = default;
  /// Whether the exporter's ranges bind, as they must for sizes that are run. The user's always do.
  bool heeds_exporter = true;
};

/// For the figures of a report, which do not move with the exporter's metadata.
inline constexpr SizePlan kPlanForFigures{.heeds_exporter = false};

/// Two choices between which each kind of symbol grows at its own rate, so that what depends on one
/// shows.
inline constexpr std::array<SizePlan, 2> kUnlikePlans{
    {{.batch = 2, .length = 11, .past = 5, .image = 64, .distinct = true, .heeds_exporter = false},
     {.batch = 3,
      .length = 19,
      .past = 7,
      .image = 160,
      .distinct = true,
      .heeds_exporter = false}}};

struct Sized {
  DimValues dims;
  graph::SymbolSet corrected;  // those that base did not take at the first guess
  Sides<Shapes> shapes;
};

/// The user's range for `symbol`, else the one that base's exporter left, else all sizes. For a
/// symbol that head renamed, `given` needs its ranges from match::align_ranges().
graph::SizeRange range_of(const graph::Model& base, const graph::DimSettings& given,
                          std::string_view symbol);

/// Sizes for the symbols of both sides that the graph accepts, as near to `plan` as can be found.
/// Base alone chooses those that it has, each within its range. A side may be null, and then
/// `matching` too.
Sized choose_sizes(Sides<const graph::Model*> models, const match::Matching* matching,
                   const graph::DimSettings& given, const SizePlan& plan = {},
                   unsigned threads = 1);

}  // namespace archdiff::infer
