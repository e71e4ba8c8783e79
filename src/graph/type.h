#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/data_type.h"

namespace archdiff::graph {

/// A size, a symbol, or neither (unknown).
struct Dim {
  std::optional<std::int64_t> size;
  std::string symbol;

  bool operator==(const Dim&) const = default;
};

/// The type of a value: a tensor, perhaps inside containers.
struct Type {
  /// Outermost first: "sequence", "optional", "sparse", "map int64", "opaque domain.name".
  std::vector<std::string> containers;
  DataType element = DataType::Undefined;
  std::optional<std::vector<Dim>> shape;  // absent: unknown rank

  bool operator==(const Type&) const = default;
};

/// "128", "batch" or "?".
std::string to_string(const Dim& dim);

/// "int64[batch, 128]", "sequence<float32[?]>"; a scalar is "float32[]", unknown rank "float32".
std::string to_string(const Type& type);

}  // namespace archdiff::graph
