// PyTorch lists its symbols in the order in which the inputs' axes first show them. The exporter
// then renames them in the ports, and leaves the list as it was. Several symbols may get one name,
// so with three names and four symbols, the second name is the second symbol or the third. It gets
// a range that holds both.
#include "load/exported_ranges.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/text.h"

namespace archdiff::load {
namespace {

constexpr std::size_t kMaxConstraintBytes = 1 << 16;
/// PyTorch traces as if no size were 0 or 1, and may say so. The model is still fed those.
constexpr std::int64_t kImplicitMin = 2;

struct Constraint {
  std::string_view symbol;  // or an expression of one, such as "2*s0"
  graph::SizeRange range;
};

/// From "0, 64" or "2, int_oo".
std::optional<graph::SizeRange> parse_bounds(std::string_view text) {
  const std::vector<std::string_view> bounds = split(text, ',');
  if (bounds.size() != 2) return std::nullopt;
  const auto min = parse_integer(trim(bounds[0]));
  const auto max = trim(bounds[1]).ends_with("oo") ? INT64_MAX : parse_integer(trim(bounds[1]));
  if (!min || !max || *min < 0 || *min > INT32_MAX || *max < *min) return std::nullopt;
  // Older releases write 2^63 - 2 for no bound.
  return graph::SizeRange{*min > kImplicitMin ? *min : 0, *max > INT32_MAX ? INT64_MAX : *max};
}

/// Only those on the sizes of inputs: "u0" is a size that depends on data.
std::vector<Constraint> parse_constraints(std::string_view text) {
  constexpr std::string_view opening = ": VR[";
  std::vector<Constraint> constraints;
  if (text.size() > kMaxConstraintBytes || !text.starts_with('{') || !text.ends_with('}'))
    return {};
  for (std::string_view entry : split(text.substr(1, text.size() - 2), ']')) {
    if (entry.starts_with(',')) entry.remove_prefix(1);
    if (entry.empty()) continue;
    const std::size_t at = entry.find(opening);
    if (at == std::string_view::npos) return {};
    const std::string_view symbol = trim(entry.substr(0, at));
    if (!symbol.contains('s')) continue;
    const auto range = parse_bounds(entry.substr(at + opening.size()));
    if (!range) return {};
    constraints.push_back({symbol, *range});
  }
  return constraints;
}

struct NamedSize {
  std::string name;
  /// Each may have had a symbol: also an axis that was fixed later, and a scalar.
  std::size_t axes_before = 0;
};

/// In the order in which the inputs first show them, and no more than `most` + 1.
std::vector<NamedSize> named_sizes(const graph::Model& model, std::size_t most) {
  std::vector<NamedSize> names;
  graph::SymbolSet seen;
  std::size_t axes = 0;
  for (const graph::Port& port : model.main().inputs) {
    const auto shape = model.type_of(port).shape.value_or(std::vector<graph::Dim>());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::string name = dim_name(shape[axis], model.values[port.value].name, axis);
      if (!name.empty() && seen.insert(name).second)
        names.push_back({std::move(name), axes + axis});
      if (names.size() > most) return names;
    }
    axes += std::max<std::size_t>(shape.size(), 1);
  }
  return names;
}

graph::SizeRange hull_of(std::span<const Constraint> constraints) {
  graph::SizeRange hull = constraints.front().range;
  for (const auto& [symbol, range] : constraints)
    hull = {std::min(hull.min, range.min), std::max(hull.max, range.max)};
  return hull;
}

}  // namespace

graph::SizeRanges exported_ranges(const graph::Model& model, std::string_view constraints) {
  const std::vector<Constraint> listed = parse_constraints(constraints);
  if (listed.empty()) return {};
  const std::vector<NamedSize> names = named_sizes(model, listed.size());
  graph::SizeRanges ranges;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const auto& [name, axes_before] = names[at];
    graph::SizeRange range;
    if (const auto own = std::ranges::find(listed, name, &Constraint::symbol);
        own != listed.end()) {
      range = own->range;
    } else if (names.size() <= listed.size()) {
      const std::size_t last = std::min(at + listed.size() - names.size(), axes_before);
      range = hull_of(std::span(listed).subspan(at, last - at + 1));
    }
    if (range != graph::SizeRange()) ranges.emplace(name, range);
  }
  return ranges;
}

}  // namespace archdiff::load
