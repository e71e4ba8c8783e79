#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "graph/model.h"
#include "graph/size_expression.h"
#include "infer/fact.h"

namespace archdiff::infer {

/// Gives sizes to symbolic dimensions, also to sums and products such as "past + 2*seq".
class Symbols {
 public:
  Symbols(const graph::Model& model, graph::DimValues given, std::int64_t fallback)
      : known_(port_symbols(model)), given_(std::move(given)), fallback_(fallback) {}

  /// The shape of a model's input, with the fallback for each symbol that was not given.
  std::optional<Dims> assume(const graph::Type& type, std::string_view input);

  /// The shape of an inner value, if the inputs or the user gave all its symbols a size.
  std::optional<Dims> look_up(const graph::Type& type);

  const graph::DimValues& used() const { return used_; }

 private:
  std::optional<std::int64_t> size_of(std::string_view symbol, bool may_assume);
  std::optional<std::int64_t> evaluate(std::string_view expression, bool may_assume);

  graph::SymbolSet known_;
  graph::DimValues given_;
  std::int64_t fallback_;
  graph::DimValues used_;
};

}  // namespace archdiff::infer
