#include "infer/symbols.h"

namespace archdiff::infer {

std::optional<std::int64_t> Symbols::size_of(std::string_view symbol, bool may_assume) {
  if (const auto found = used_.find(symbol); found != used_.end()) return found->second;
  const auto given = given_.find(symbol);
  if (given == given_.end() && !may_assume) return std::nullopt;
  return used_.emplace(symbol, given == given_.end() ? fallback_ : given->second).first->second;
}

std::optional<std::int64_t> Symbols::evaluate(std::string_view expression, bool may_assume) {
  if (given_.contains(expression)) return size_of(expression, may_assume);
  return graph::SizeExpression(expression, known_).evaluate([&](std::string_view symbol) {
    return size_of(symbol, may_assume);
  });
}

std::optional<Dims> Symbols::assume(const graph::Type& type, std::string_view input) {
  if (!type.shape || type.shape->size() > kMaxRank) return std::nullopt;
  Dims dims;
  for (const graph::Dim& dim : *type.shape) {
    const std::string name = dim_name(dim, input, dims.size());
    const auto size = name.empty()         ? dim.size
                      : name == dim.symbol ? evaluate(name, true)
                                           : size_of(name, true);
    if (!size) return std::nullopt;
    dims.push_back(*size);
  }
  return dims;
}

std::optional<Dims> Symbols::look_up(const graph::Type& type) {
  if (!type.shape || type.shape->size() > kMaxRank) return std::nullopt;
  Dims dims;
  for (const graph::Dim& dim : *type.shape) {
    const auto size = dim.size ? dim.size : evaluate(dim.symbol, false);
    // Exporters take the largest integer, with which Slice spells "to the end", for a size.
    if (!size || *size > INT64_MAX / 2) return std::nullopt;
    dims.push_back(*size);
  }
  return dims;
}

}  // namespace archdiff::infer
