// Inference works on numbers, so it is run at two sizes of each symbol. With batch at 2 and 3, and
// seq at 11 and 19, a dimension that was 22 and 57 reads "batch*seq", and one that was 64 both
// times reads "64".
#include "infer/symbolic_shapes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "infer/sizes.h"

namespace archdiff::infer {
namespace {

/// Of a larger model, the shapes that the file declares are taken.
constexpr std::size_t kMaxNodes = 5'000;
constexpr std::size_t kMaxSymbols = 16;
constexpr std::int64_t kLargestOffset = 3;

/// In each of the two trials. Products of sizes are exact enough in a double.
using Sizes = std::array<double, 2>;

struct Symbol {
  std::string name;
  Sizes sizes{};
};

/// Without those that the graph allows only one size.
std::vector<Symbol> free_symbols(const DimValues& first, const DimValues& second) {
  std::vector<Symbol> symbols;
  for (const auto& [name, size] : first) {
    const auto other = second.find(name);
    if (other != second.end() && other->second != size && size > 0 && symbols.size() < kMaxSymbols)
      symbols.push_back({name, {static_cast<double>(size), static_cast<double>(other->second)}});
  }
  std::ranges::stable_sort(symbols, {}, [](const Symbol& symbol) { return symbol.name.size(); });
  return symbols;
}

/// The simplest expression that has these sizes, or empty.
std::string expression_for(const Sizes& sizes, const std::vector<Symbol>& symbols) {
  const auto is = [&](auto size_in) { return size_in(0) == sizes[0] && size_in(1) == sizes[1]; };
  for (const auto& [name, own] : symbols) {
    if (own == sizes) return name;
  }
  for (const auto& [one, other] : std::views::cartesian_product(symbols, symbols)) {
    if (one.name > other.name) continue;
    if (one.name != other.name && is([&](int i) { return one.sizes[i] + other.sizes[i]; }))
      return one.name + " + " + other.name;
    if (is([&](int i) { return one.sizes[i] * other.sizes[i]; }))
      return one.name + "*" + other.name;
  }
  for (const auto& [name, own] : symbols) {
    const double factor = std::floor(sizes[0] / own[0]);
    const double divisor = std::floor(own[0] / std::max(sizes[0], 1.0));
    const double offset = sizes[0] - own[0];
    if (is([&](int i) { return own[i] * factor; })) return fmt::format("{}*{}", factor, name);
    if (divisor > 1 && is([&](int i) { return own[i] / divisor; }))
      return fmt::format("{}/{}", name, divisor);
    if (std::abs(offset) <= kLargestOffset && is([&](int i) { return own[i] + offset; }))
      return fmt::format("{} {} {}", name, offset > 0 ? '+' : '-', std::abs(offset));
  }
  return {};
}

}  // namespace

const std::array<SymbolicShapes::Trial, 2>& SymbolicShapes::trials() const {
  if (trials_) return *trials_;
  for (auto&& [trial, plan] : std::views::zip(trials_.emplace(), kUnlikePlans)) {
    trial.shapes = choose_sizes(models_, &matching_, {}, plan).shapes;
    for (const Side side : kSides)
      trial.facts[side] = facts_by_value(*models_[side], trial.shapes[side]);
  }
  return *trials_;
}

std::optional<std::vector<graph::Dim>> SymbolicShapes::of(Side side, graph::ValueId value) const {
  const graph::Model& model = *models_[side];
  if (value == graph::kNone) return std::nullopt;
  if (const graph::Tensor* constant = model.constant(value)) return type_of(*constant).shape;
  if (std::max(models_.base->nodes.size(), models_.head->nodes.size()) > kMaxNodes)
    return model.type_of({value, model.values[value].type}).shape;
  // A function has other shapes in each call.
  const graph::FunctionId function = model.graphs[model.values[value].graph].function;
  if (function != graph::kNone && model.functions[function].calls > 1) return std::nullopt;

  const auto& [first, second] = trials();
  const Fact* one = first.facts[side][value];
  const Fact* other = second.facts[side][value];
  if (one == nullptr || other == nullptr || !one->has_shape() || !other->has_shape() ||
      one->dims->size() != other->dims->size())
    return std::nullopt;

  const std::vector<Symbol> symbols =
      free_symbols(first.shapes[side].assumed, second.shapes[side].assumed);
  std::vector<graph::Dim> shape;
  for (const auto [small, large] : std::views::zip(*one->dims, *other->dims)) {
    shape.push_back(
        small == large
            ? graph::Dim{small}
            : graph::Dim{.symbol = expression_for(
                             {static_cast<double>(small), static_cast<double>(large)}, symbols)});
  }
  return shape;
}

std::string SymbolicShapes::text(Side side, graph::ValueId value) const {
  const auto shape = of(side, value);
  if (!shape) return {};
  const auto words = [](const graph::Dim& dim) { return to_string(dim); };
  return fmt::format("[{}]", fmt::join(*shape | std::views::transform(words), ", "));
}

}  // namespace archdiff::infer
