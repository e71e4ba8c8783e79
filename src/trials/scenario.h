#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "infer/sizes.h"

namespace archdiff::trials {

/// Of the last row of a batch.
enum class Padding : std::uint8_t { None, Right, Left, Whole };

/// One number, put into an input to turn a decision.
struct Planted {
  std::optional<std::size_t> root;  // of the piece; without one, all that are real
  double number = 0;
  bool is_everywhere = false;  // or among ordinary numbers

  bool operator==(const Planted&) const = default;
};

struct Span {
  double low = 0;
  double high = 0;

  bool operator==(const Span&) const = default;
};

/// A recipe for inputs. The same one always gives the same numbers.
struct Scenario {
  infer::SizePlan plan;     // by what a size stands for
  graph::DimValues pinned;  // by symbol
  /// For small integer inputs that must agree with a size, as a grid does with its patches.
  std::vector<std::int64_t> counts;
  bool is_given = false;  // the user's sizes and tensors count
  unsigned seed = 0;
  bool is_positive = false;  // for the sake of roots and logarithms

  Padding padding = Padding::None;
  double scale = 1;        // of real numbers
  bool has_zeros = false;  // among the reals; and integers repeat
  unsigned cleared_flags = 0;
  bool overrides_defaults = false;
  std::optional<Planted> planted;
  std::map<std::size_t, Span> spans;  // by root: where its real numbers lie, if not around 0

  bool operator==(const Scenario&) const = default;
};

/// Positions that a mask excludes: `from` up to `to`, of the `length` in the last of `rows`.
struct Padded {
  std::int64_t rows = 0;
  std::int64_t length = 0;
  std::int64_t added = 0;  // the last so many positions are new, and the others in a cache
  std::int64_t from = 0;
  std::int64_t to = 0;
};

}  // namespace archdiff::trials
