#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "graph/tensor.h"

namespace archdiff::infer {

using Dims = std::vector<std::int64_t>;
/// Sizes and indices are exact in a double, and Resize computes its shape from fractions.
using Values = std::vector<double>;

inline constexpr std::size_t kMaxRank = 32;
inline constexpr std::int64_t kMaxValues = 64;

struct Element {
  graph::DataType type = graph::DataType::Undefined;
  /// It follows from inputs, tensors and ops alone, and from no annotation.
  bool certain = false;

  bool operator==(const Element&) const = default;
};

/// What is known about a value. Every symbol has a size, so a shape is known whole or not at all.
struct Fact {
  enum class Kind : std::uint8_t { Tensor, Sequence, Other };

  Kind kind = Kind::Tensor;
  Element element;
  std::optional<Dims> dims;      // of a sequence, those of each of its tensors
  std::optional<Values> values;  // of a small tensor that does not depend on the model's inputs

  bool has_shape() const { return kind == Kind::Tensor && dims; }
  bool operator==(const Fact&) const = default;
};

/// Holds each distinct fact once, so that a pointer stands for it.
class FactPool {
 public:
  /// Drops dims that are negative, too many or too large, and values that do not fit the dims.
  const Fact* intern(Fact fact);

 private:
  struct Hasher {
    std::size_t operator()(const Fact& fact) const;
  };
  std::unordered_set<Fact, Hasher> facts_;
};

/// The number of elements, unless the dims are ones that FactPool drops.
std::optional<std::int64_t> count_elements(std::span<const std::int64_t> dims);

Fact fact_of(const graph::Tensor& tensor);

}  // namespace archdiff::infer
