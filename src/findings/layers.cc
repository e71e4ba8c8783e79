#include "findings/layers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

// Among layers that look alike, the new nodes may be the end of one and the start of the next. So
// layers are recognised by their size, and not by their exact members.
namespace archdiff::findings {
namespace {

constexpr std::size_t kSmallestLayer = 3;
constexpr std::size_t kNestedLevels = 3;
/// The first layer of a stack often holds a few nodes that the others share.
constexpr double kSizeTolerance = 0.15;

std::optional<Layers> named_layers(const NodeRefs& nodes, std::size_t level, Modules& modules) {
  std::map<std::string_view, std::size_t> members;
  std::size_t placed = 0;
  for (const diff::NodeRef* node : nodes) {
    const std::vector<std::string_view> layers = DottedName(node->module).layers();
    if (level >= layers.size()) continue;
    ++members[layers[level]];
    ++placed;
  }
  if (2 * placed <= nodes.size()) return std::nullopt;
  std::vector<std::pair<std::string_view, std::size_t>> fullest(members.begin(), members.end());
  std::ranges::stable_sort(fullest, std::greater(), [](const auto& entry) { return entry.second; });

  Layers layers{.count = 0};
  auto missing = static_cast<double>(placed);
  double size = 0;
  for (const auto& [layer, count] : fullest) {
    const auto next = static_cast<double>(modules.size_of(layer));
    if (missing < next / 2) break;
    layers.modules.emplace_back(layer);
    ++layers.count;
    missing -= size = next;
  }
  if (layers.count == 0 || std::abs(missing) > kSizeTolerance * size) return std::nullopt;
  // "net.3" alone may be a single op of a Sequential.
  if (nodes.size() < kSmallestLayer * layers.count) return std::nullopt;
  return layers;
}

/// Without names, a layer is what has the same ops as the nodes just before or after it in the
/// file.
std::optional<Layers> nameless_layers(const NodeRefs& nodes, const graph::Model& model) {
  std::map<graph::OpId, std::size_t> ops;
  for (const diff::NodeRef* node : nodes) ++ops[model.nodes[node->id].op];
  std::size_t count = 0;
  for (const auto& [op, number] : ops) count = std::gcd(count, number);
  const std::size_t size = nodes.size() / count;
  const auto repeated_at = [&](std::size_t start) {
    if (start > model.nodes.size() || model.nodes.size() - start < size) return false;
    std::map<graph::OpId, std::size_t> there;
    for (const graph::Node& node : std::span(model.nodes).subspan(start, size))
      there[node.op] += count;
    return there == ops;
  };
  const auto [first, last] = std::ranges::minmax(nodes, {}, &diff::NodeRef::id);
  const bool computes = std::ranges::any_of(nodes, [&](const diff::NodeRef* node) {
    return !model.traits_of(node->id).has(graph::Trait::Plumbing);
  });
  if (size < kSmallestLayer || !computes ||
      !(repeated_at(first->id - size) || repeated_at(last->id + 1))) {
    return std::nullopt;
  }
  return Layers{.count = count};
}

}  // namespace

std::optional<Layers> as_layers(const NodeRefs& nodes, Side side, Context& context) {
  if (nodes.size() < kSmallestLayer) return std::nullopt;
  for (std::size_t level = 0; level < kNestedLevels; ++level) {
    if (auto layers = named_layers(nodes, level, context.modules[side])) return layers;
  }
  std::optional<Layers> layers = nameless_layers(nodes, context[side]);
  if (!layers) return layers;
  // The nodes that route to an expert lie outside it, and may be the greater part.
  std::set<std::string_view> own;
  for (const diff::NodeRef* node : nodes) {
    const std::vector<std::string_view> around = DottedName(node->module).layers();
    const auto outermost = std::ranges::find(around, 0, [&](std::string_view layer) {
      return context.modules[opposite(side)].size_of(layer);
    });
    if (outermost != around.end()) own.insert(*outermost);
  }
  if (own.size() == layers->count) layers->modules.assign(own.begin(), own.end());
  return layers;
}

std::string own_module(const NodeRefs& nodes, Side side, Context& context) {
  // A module that holds most of the nodes holds their median.
  std::vector<std::string_view> modules;
  for (const diff::NodeRef* node : nodes) modules.emplace_back(node->module);
  const auto middle = modules.begin() + (std::ssize(modules) / 2);
  std::ranges::nth_element(modules, middle);
  const std::size_t deepest = std::min(kDeepestModule, DottedName(*middle).parts().size());
  for (std::size_t depth = 0; depth < deepest && !middle->empty(); ++depth) {
    const std::string module(DottedName(*middle).leading(depth + 1));
    const auto members = static_cast<std::size_t>(std::ranges::count_if(
        modules, [&](std::string_view each) { return DottedName(each).lies_in(module); }));
    if (2 * members <= nodes.size()) break;
    // A model that was wrapped in another has a new top, and is no new module.
    if ((depth > 0 || 2 * members < context[side].nodes.size()) &&
        members == context.modules[side].size_of(module) &&
        context.modules[opposite(side)].size_of(module) == 0 &&
        !std::ranges::contains(DottedName(module).layers(), module)) {
      return module.substr(module.rfind('.') + 1);
    }
  }
  return {};
}

}  // namespace archdiff::findings
