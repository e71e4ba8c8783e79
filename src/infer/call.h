#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "infer/fact.h"

namespace archdiff::infer {

/// Ends a rule that lacks a fact, or whose node is malformed. Rules need no other error handling.
struct Unknowable : std::exception {};

/// The node cannot run on inputs of these shapes. If two sizes should be equal, it has both.
struct Contradiction : Unknowable {
  explicit Contradiction(std::int64_t one = -1, std::int64_t other = -1, std::size_t at = 0)
      : sizes{one, other}, axis(at) {}
  std::array<std::int64_t, 2> sizes;
  std::size_t axis;  // of a node that checks several, in order
};

inline void expect(bool condition) {
  if (!condition) throw Contradiction();
}

inline void expect_equal(std::int64_t one, std::int64_t other, std::size_t axis = 0) {
  if (one != other) throw Contradiction(one, other, axis);
}

inline void require(bool condition) {
  if (!condition) throw Unknowable();
}

inline std::int64_t plus(std::int64_t a, std::int64_t b) {
  require(!__builtin_add_overflow(a, b, &a));
  return a;
}

inline std::int64_t minus(std::int64_t a, std::int64_t b) {
  require(!__builtin_sub_overflow(a, b, &a));
  return a;
}

inline std::int64_t times(std::int64_t a, std::int64_t b) {
  require(!__builtin_mul_overflow(a, b, &a));
  return a;
}

inline std::int64_t divided(std::int64_t a, std::int64_t b) {
  require(a >= 0 && b > 0);
  return a / b;
}

inline std::int64_t divided_up(std::int64_t a, std::int64_t b) {
  const std::int64_t quotient = divided(a, b);
  return quotient + (a % b == 0 ? 0 : 1);
}

inline std::int64_t product(std::span<const std::int64_t> dims) {
  const auto elements = count_elements(dims);
  require(elements.has_value());
  return *elements;
}

/// Clamps, since Slice spells "to the end" as the largest integer.
inline std::int64_t to_integer(double value) {
  return static_cast<std::int64_t>(std::clamp(value, -0x1p62, 0x1p62));
}

/// The position that `index` stands for among `size` things; a negative one counts from the end.
inline std::size_t position(std::int64_t index, std::size_t size) {
  if (index < 0) index += static_cast<std::int64_t>(size);
  require(index >= 0 && std::cmp_less(index, size));
  return index;
}

inline float to_float(double value) {
  return static_cast<float>(std::clamp(value, -3.4e38, 3.4e38));
}

inline std::int64_t at(std::span<const std::int64_t> list, std::int64_t index) {
  return list[position(index, list.size())];
}

/// The values of a function's parameters in one call, in their order. Null where there is none.
using Bindings = std::vector<const graph::Attribute*>;

/// A node, with what is known of its inputs in one run of its graph.
struct Call {
  const graph::Model& model;
  const graph::Node& node;
  const Bindings& bindings;
  std::span<const Fact* const> inputs;  // null for an omitted one

  std::int64_t opset() const;

  bool has(std::size_t input) const { return input < inputs.size() && inputs[input] != nullptr; }
  Element element(std::size_t input) const {
    return has(input) ? inputs[input]->element : Element{};
  }
  bool has_values(std::size_t input) const { return has(input) && inputs[input]->values; }

  /// These throw Unknowable.
  const Dims& dims(std::size_t input) const;
  std::int64_t dim(std::size_t input, std::int64_t axis) const { return at(dims(input), axis); }
  const Values& values(std::size_t input) const;
  Dims integers(std::size_t input) const;
  /// A list that is an attribute in older opsets and an input in newer ones. Empty if neither.
  Dims list(std::string_view name, std::size_t input) const;

  /// These see through references to the function's parameters.
  const graph::Attribute* attribute(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  std::span<const std::int64_t> ints(std::string_view name) const;
  std::string_view text(std::string_view name) const;
};

}  // namespace archdiff::infer
