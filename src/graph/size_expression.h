#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/type.h"

namespace archdiff::graph {

/// Sizes for symbolic dimensions, by name. A dimension without a name goes by its input and axis,
/// as in "image[0]".
using DimValues = std::map<std::string, std::int64_t, std::less<>>;

/// The sizes min, min + step, and so on up to max. For the positive multiples of a step, min is
/// that step. Needs 0 <= min <= max, and step >= 1.
struct SizeRange {
  std::int64_t min = 0;
  std::int64_t max = INT64_MAX;
  std::int64_t step = 1;

  bool contains(std::int64_t size) const;
  /// The first size in the range that is not below `size`, else the last of the range.
  std::int64_t at_least(std::int64_t size) const;

  bool operator==(const SizeRange&) const = default;
};

/// By the names of DimValues.
using SizeRanges = std::map<std::string, SizeRange, std::less<>>;

/// What the user says about symbols: a size, or an expression of other symbols, and the sizes that
/// the model must serve.
struct DimSettings {
  DimValues sizes;
  std::map<std::string, std::string, std::less<>> formulas;
  SizeRanges ranges;

  /// Ranges do not count: they ask for no size.
  bool empty() const { return sizes.empty() && formulas.empty(); }
  /// Lets `other` win, name by name.
  void override_with(const DimSettings& other);
};

/// What DimValues calls a dimension of an input. Empty if it has a fixed size.
std::string dim_name(const Dim& dim, std::string_view input, std::size_t axis);

using SymbolSet = std::set<std::string, std::less<>>;

/// A symbolic dimension as exporters write it: "batch", "past + 2*seq", "floor(height/2) + 1".
class SizeExpression {
 public:
  using SizeOf = std::function<std::optional<std::int64_t>(std::string_view symbol)>;
  using Rename = std::function<std::string(const std::string& symbol)>;

  /// A text that is no expression is one symbol. So is "batch-size", while "n-1" is a difference if
  /// `n` is among the `known` symbols.
  explicit SizeExpression(std::string_view text, const SymbolSet& known = {});

  bool is_symbol() const { return steps_.size() == 1 && steps_.front().kind == Kind::Symbol; }
  SymbolSet symbols() const;

  /// Nothing if a symbol has no size, or the result is no size.
  std::optional<std::int64_t> evaluate(const SizeOf& size_of) const;

  /// The same for expressions that are equal as polynomials, such as "2*(a + b)" and "b + 2*a + b".
  std::string normal_form(const Rename& rename = std::identity()) const;

 private:
  enum class Kind : std::uint8_t {
    Number,
    Symbol,
    Floor,
    Ceiling,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Max,
    Min,
  };
  struct Step {
    Kind kind = Kind::Symbol;
    std::int64_t number = 0;
    std::string symbol;
  };
  class Parser;

  std::vector<Step> steps_;  // in postfix order
};

}  // namespace archdiff::graph
