#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "graph/op.h"

// What an op is, beyond its schema. Every stage asks here, and none goes by a piece of an op's
// name.
namespace archdiff::graph {

enum class Trait : std::uint8_t {
  Arithmetic,
  /// It reads a cache of keys and values, or a mask.
  Attention,
  /// Holds what it has learned in attributes, as trees and SVMs do.
  AttributeParameters,
  /// Its results lie in a narrower range than its inputs.
  Bounded,
  /// It acts otherwise past some value, which a test may never reach.
  Clamps,
  ControlFlow,
  Convolution,
  /// A whole mixture of experts.
  Experts,
  /// One kernel for what otherwise takes many nodes.
  Fused,
  /// Its results hold values of its inputs, in another order, number or type.
  KeepsValues,
  /// Its second input picks rows of its first.
  Lookup,
  /// Says little about what a group of nodes is for.
  Plumbing,
  Pool,
  /// A matrix product whose second input is usually a weight.
  Product,
  Quantized,
  Random,
  /// Of its input, only the shape counts.
  ReadsShape,
  /// A tree or a table, which uses each of its entries only for the few inputs that lead to it.
  Table,
  /// Its inputs are a list, in which one more moves all the others along.
  TakesList,
};

/// A set of small numbers or enumerators.
template <typename T>
class SmallSet {
 public:
  constexpr SmallSet(std::initializer_list<T> members = {}) {
    for (const T member : members) bits_ |= 1U << static_cast<unsigned>(member);
  }
  constexpr bool contains(T member) const {
    return static_cast<unsigned>(member) < 32 &&
           ((bits_ >> static_cast<unsigned>(member)) & 1U) != 0;
  }

 private:
  std::uint32_t bits_ = 0;
};

inline constexpr std::uint32_t kNoSlot = UINT32_MAX;

/// The input slots of a quantized tensor and of its parameters.
struct QuantizedSlots {
  std::uint32_t data = kNoSlot;
  std::uint32_t scale = kNoSlot;
  std::uint32_t zero_point = kNoSlot;
};

struct OpTraits {
  SmallSet<Trait> traits;
  SmallSet<std::uint32_t> learned;  // the inputs that are a bias, a scale or a kernel

  // Of a quantized op.
  std::string_view stands_for;  // the ops that it does the work of; see is_among()
  std::array<QuantizedSlots, 5> operands;
  std::uint32_t bias = kNoSlot;  // whose scale is the product of the first two operands' scales
  QuantizedSlots result;
  /// Where bytes hold several numbers: the attribute that gives their width, which is 4 without it.
  std::string_view bits;

  bool has(Trait trait) const { return traits.contains(trait); }
};

/// An op that we know nothing about has none.
const OpTraits& find_traits(const Op& op);

}  // namespace archdiff::graph
