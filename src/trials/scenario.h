#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "examples/binding.h"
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
  bool is_given = false;                       // the user's sizes count
  const examples::Binding* example = nullptr;  // whose arrays are fed
  unsigned seed = 0;
  bool is_positive = false;  // for the sake of roots and logarithms

  Padding padding = Padding::None;
  double scale = 1;        // of real numbers
  bool has_zeros = false;  // among the reals; and integers repeat
  unsigned cleared_flags = 0;
  bool overrides_defaults = false;
  std::optional<Planted> planted;
  std::map<std::size_t, Span> spans;  // by root: where its real numbers lie, if not around 0

  bool is_users() const { return is_given || example != nullptr; }
  bool operator==(const Scenario&) const = default;
};

/// Positions that a mask or a length excludes.
struct Padded {
  std::int64_t length = 0;
  std::int64_t added = 0;         // the last so many positions are new, and the others in a cache
  std::vector<bool> is_excluded;  // row after row
  std::vector<bool> is_empty;     // by row: all of it is
};

/// `excludes(row, position)` for each.
Padded padding_of(std::int64_t rows, std::int64_t length, std::int64_t added, auto excludes) {
  Padded padded{length, added};
  for (std::int64_t row = 0; row < rows; ++row) {
    bool is_empty = true;
    for (std::int64_t position = 0; position < length; ++position) {
      padded.is_excluded.push_back(excludes(row, position));
      is_empty &= padded.is_excluded.back();
    }
    padded.is_empty.push_back(is_empty);
  }
  return padded;
}

}  // namespace archdiff::trials
