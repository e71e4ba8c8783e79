#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "graph/model.h"
#include "infer/dims.h"
#include "infer/fact.h"

namespace archdiff::infer {

/// Gives sizes to symbolic dimensions, also to sums and products such as "past + 2*seq".
class Symbols {
 public:
  Symbols(DimValues given, std::int64_t fallback) : given_(std::move(given)), fallback_(fallback) {}

  /// The shape of a model's input, with the fallback for each symbol that was not given.
  std::optional<Dims> assume(const graph::Type& type, std::string_view input);

  /// The shape of an inner value, if the inputs or the user gave all its symbols a size.
  std::optional<Dims> look_up(const graph::Type& type);

  const DimValues& used() const { return used_; }

 private:
  std::optional<std::int64_t> size_of(std::string_view symbol, bool may_assume);
  std::optional<std::int64_t> evaluate(std::string_view expression, bool may_assume);

  DimValues given_;
  std::int64_t fallback_;
  DimValues used_;
};

/// What DimValues calls a dimension of an input. Empty if it has a fixed size.
std::string dim_name(const graph::Dim& dim, std::string_view input, std::size_t axis);

}  // namespace archdiff::infer
