#include "infer/symbols.h"

#include <array>
#include <charconv>
#include <unordered_map>

#include <fmt/format.h>

#include "infer/call.h"
#include "infer/shapes.h"
#include "support/text.h"

namespace archdiff::infer {
namespace {

constexpr std::size_t kMaxExpression = 200;

bool is_fixed(const graph::Dim& dim) {
  return dim.size && *dim.size >= 0;  // some exporters write -1 for "any"
}

struct Operator {
  std::size_t at = std::string_view::npos;
  std::string_view spelling;
};

/// The operator that is applied last. A minus needs spaces, since "batch-size" is a name.
Operator last_operator(std::string_view expression) {
  using Pair = std::array<std::string_view, 2>;
  for (const Pair& level : {Pair{"+", " - "}, Pair{"*", "//"}}) {
    Operator last;
    for (const std::string_view spelling : level) {
      const std::size_t at = expression.rfind(spelling);
      if (at != std::string_view::npos && (last.spelling.empty() || at > last.at))
        last = {at, spelling};
    }
    if (!last.spelling.empty()) return last;
  }
  return {};
}

const graph::Type* type_of(const graph::Model& model, const graph::Port& port) {
  return port.type != graph::kNone && model.types[port.type].shape ? &model.types[port.type]
                                                                   : nullptr;
}

/// Gives each symbol of `model` that lacks a size the one that `other` has in its place.
void adopt_sizes(const graph::Model& model, const graph::Model& other, DimValues& dims) {
  std::unordered_map<std::string_view, const graph::Port*> by_name;
  for (const graph::Port& port : other.main().inputs)
    by_name.emplace(other.values[port.value].name, &port);

  const auto& ports = model.main().inputs;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const std::string& name = model.values[ports[i].value].name;
    const auto named = by_name.find(name);
    if (named == by_name.end() && ports.size() != other.main().inputs.size()) continue;
    const graph::Port& partner = named == by_name.end() ? other.main().inputs[i] : *named->second;
    const graph::Type* own = type_of(model, ports[i]);
    const graph::Type* theirs = type_of(other, partner);
    if (own == nullptr || theirs == nullptr || own->shape->size() != theirs->shape->size())
      continue;

    for (std::size_t axis = 0; axis < own->shape->size(); ++axis) {
      const std::string symbol = dim_name((*own->shape)[axis], name, axis);
      if (symbol.empty()) continue;
      const graph::Dim& dim = (*theirs->shape)[axis];
      const auto given = dims.find(dim_name(dim, other.values[partner.value].name, axis));
      if (is_fixed(dim) || given != dims.end())
        dims.emplace(symbol, is_fixed(dim) ? *dim.size : given->second);
    }
  }
}

}  // namespace

std::string dim_name(const graph::Dim& dim, std::string_view input, std::size_t axis) {
  if (is_fixed(dim)) return {};
  return dim.symbol.empty() || dim.symbol == "?" ? fmt::format("{}[{}]", input, axis) : dim.symbol;
}

DimValues align_dims(const graph::Model& base, const graph::Model& head, DimValues dims) {
  adopt_sizes(head, base, dims);
  adopt_sizes(base, head, dims);
  adopt_sizes(head, base, dims);  // what base has only just learnt
  return dims;
}

std::optional<std::int64_t> Symbols::size_of(std::string_view symbol, bool may_assume) {
  if (const auto found = used_.find(symbol); found != used_.end()) return found->second;
  const auto given = given_.find(symbol);
  if (given == given_.end() && !may_assume) return std::nullopt;
  return used_.emplace(symbol, given == given_.end() ? fallback_ : given->second).first->second;
}

std::optional<std::int64_t> Symbols::evaluate(std::string_view expression, bool may_assume) {
  if (given_.contains(expression) || expression.size() > kMaxExpression ||
      expression.contains('(')) {
    return size_of(expression, may_assume);
  }
  const Operator last = last_operator(expression);
  if (last.spelling.empty()) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(expression.begin(), expression.end(), number);
    if (error == std::errc() && end == expression.end() && number >= 0) return number;
    return expression.empty() ? std::nullopt : size_of(expression, may_assume);
  }
  const auto left = evaluate(trim(expression.substr(0, last.at)), may_assume);
  const auto right = evaluate(trim(expression.substr(last.at + last.spelling.size())), may_assume);
  if (!left || !right) return std::nullopt;
  const auto operation = last.spelling == "+"     ? plus
                         : last.spelling == " - " ? minus
                         : last.spelling == "*"   ? times
                                                  : divided;
  try {
    return operation(*left, *right);
  } catch (const Unknowable&) {
    return std::nullopt;
  }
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
    const auto size = is_fixed(dim) ? dim.size : evaluate(dim.symbol, false);
    if (!size) return std::nullopt;
    dims.push_back(*size);
  }
  return dims;
}

}  // namespace archdiff::infer
