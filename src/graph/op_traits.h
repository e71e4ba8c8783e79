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
  /// In training, it normalizes by the batch that it is given.
  BatchStatistics,
  /// Its results lie in a narrower range than its inputs.
  Bounded,
  /// Runs one of two subgraphs.
  Branches,
  /// Its results jump where one number of its inputs overtakes another.
  Chooses,
  /// All that it does is to cut values off at the bounds that its node gives.
  Clips,
  /// The order of its inputs does not count.
  Commutes,
  /// Stands for a network that was compiled for one device.
  Compiled,
  ControlFlow,
  /// Gives its first input another element type.
  Converts,
  Convolution,
  /// Its result is its input, be that a tensor or not.
  Copies,
  /// All that it does is to turn integers into the numbers that they stand for.
  Dequantizes,
  /// A whole mixture of experts.
  Experts,
  /// Makes a tensor of one value, in the shape that its input gives.
  Fills,
  /// Quantizes by a scale that it takes from the values, which is its second result.
  FindsScale,
  /// Every runtime that we support has a kernel for it in float64.
  Float64,
  /// One kernel for what otherwise takes many nodes.
  Fused,
  /// Puts its inputs end to end.
  Joins,
  /// Its results hold values of its inputs, in another order, number or type.
  KeepsValues,
  /// Its result is its attribute.
  Literal,
  /// Its second input picks rows of its first.
  Lookup,
  /// Runs its subgraph until a count or a condition ends it.
  Loops,
  /// Adds or subtracts its second input.
  Offsets,
  /// Its quantized weights have a code or a layout that we cannot undo.
  OpaqueWeights,
  /// Puts its third input around its first.
  Pads,
  /// Its results are among the numbers of its first input, or between them.
  Picks,
  /// Says little about what a group of nodes is for.
  Plumbing,
  Pool,
  /// Raises its first input to a power, as a root or 1 / x does.
  Powers,
  /// A matrix product whose second input is usually a weight.
  Product,
  Quantized,
  /// All that it does is to turn numbers into integers, by the scale that it is given.
  Quantizes,
  /// It takes real numbers first, and quantizes them itself.
  QuantizesInput,
  Random,
  /// Of its input, only the shape counts.
  ReadsShape,
  /// All that it does is to cut values off at zero.
  Rectifies,
  /// Keeps all values in their order, in another shape.
  Reshapes,
  /// Multiplies or divides by its second input.
  Scales,
  /// Runs its subgraph for each slice of its inputs.
  Scans,
  /// Its result leaves out the elements that are 0.
  SkipsZeros,
  /// Turns scores into shares of their sum, so that a very low one counts for nothing.
  Softmax,
  /// Cuts its input into any number of results.
  Splits,
  /// A tree or a table, which uses each of its entries only for the few inputs that lead to it.
  Table,
  /// Its inputs are a list, in which one more moves all the others along.
  TakesList,
  /// Puts the axes in another order.
  Transposes,
  /// Its quantized weights have their last two axes the other way round than the float op's.
  TransposesWeights,
};

/// Where an op's result switches.
enum class DecisionKind : std::uint8_t {
  Nothing,
  Bounds,      // where its first input passes another, or an attribute
  Branches,    // with its condition
  Compares,    // as Bounds, but with a jump
  Diagonal,    // where one of the last two sizes passes its second input
  Divides,     // where an integer passes the divisor
  Equals,      // only where its inputs meet
  Indexes,     // where an index passes the rows
  Narrows,     // past the last integer that its type holds
  Overflows,   // where its input passes the logarithm of the largest number
  Rounds,      // at a half
  Slices,      // where a size passes a start or an end
  Suppresses,  // at the count of boxes, and at the least score
  Takes,       // where a size passes its second input
  Window,      // where the tokens pass an attribute
};

/// A set of numbers or enumerators below 64.
template <typename T>
class SmallSet {
 public:
  constexpr SmallSet(std::initializer_list<T> members = {}) {
    for (const T member : members) bits_ |= std::uint64_t{1} << static_cast<unsigned>(member);
  }
  constexpr bool contains(T member) const {
    return static_cast<unsigned>(member) < 64 &&
           ((bits_ >> static_cast<unsigned>(member)) & 1U) != 0;
  }
  constexpr void add(SmallSet other) { bits_ |= other.bits_; }

 private:
  std::uint64_t bits_ = 0;
};

inline constexpr std::uint32_t kNoSlot = UINT32_MAX;

/// The input slots of a quantized tensor and of its parameters.
struct QuantizedSlots {
  std::uint32_t data = kNoSlot;
  std::uint32_t scale = kNoSlot;
  std::uint32_t zero_point = kNoSlot;

  bool operator==(const QuantizedSlots&) const = default;
};

struct OpTraits {
  SmallSet<Trait> traits;
  SmallSet<std::uint32_t> learned;  // the inputs that are a bias, a scale or a kernel

  // Of a quantized op.
  std::string_view stands_for;  // the op that it does the work of, and others that it replaces
  std::array<QuantizedSlots, 5> operands;
  std::uint32_t bias = kNoSlot;  // whose scale is the product of the first two operands' scales
  QuantizedSlots result;
  /// Where bytes hold several numbers: the attribute that gives their width, which is 4 without it.
  std::string_view bits;

  std::uint32_t addend = kNoSlot;  // real numbers that are added to its result
  /// The inputs of which only the type or the shape counts.
  SmallSet<std::uint32_t> unread;
  /// For each of the first two inputs that holds indices: the input whose rows they pick.
  std::array<std::uint32_t, 2> tables{kNoSlot, kNoSlot};
  /// Of a dropout: the input with its ratio. The next one turns training on.
  std::uint32_t drop_ratio = kNoSlot;
  /// Of a recurrent layer: how many activations each direction has.
  std::uint32_t activations = 0;

  DecisionKind decides = DecisionKind::Nothing;
  std::string_view window;     // the attribute that limits how far back a token sees
  std::string_view precision;  // the attribute that lets a kernel compute in 8 bits
  // The inputs that give, for each row, its length and its last position; and the longest length.
  std::uint32_t row_lengths = kNoSlot;
  std::uint32_t last_position = kNoSlot;
  std::uint32_t longest_row = kNoSlot;
  /// The opset from which it computes something else from the same operands and attributes.
  std::int64_t redefined_in = 0;

  bool has(Trait trait) const { return traits.contains(trait); }
  bool adds() const { return has(Trait::Offsets) && has(Trait::Commutes); }
  bool subtracts() const { return has(Trait::Offsets) && !has(Trait::Commutes); }
  bool multiplies() const { return has(Trait::Scales) && has(Trait::Commutes); }
};

/// An op that we know nothing about has none.
const OpTraits& find_traits(const Op& op);

}  // namespace archdiff::graph
