#include "findings/modules.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::NodeId;

constexpr int kStepsToNeighbour = 4;
constexpr std::size_t kMaxDepth = 24;
constexpr std::size_t kMostLeftOut = 8;
/// A kind of module that is this much more common than the change cannot be "mostly changed".
constexpr std::size_t kMostPerChanged = 64;

NodeId first_producer(const graph::Model& model, NodeId node) {
  for (const graph::ValueId input : model.nodes[node].inputs) {
    if (input != kNone && model.values[input].producer != kNone)
      return model.values[input].producer;
  }
  return kNone;
}

NodeId first_reader(const graph::Model& model, NodeId node) {
  for (const graph::ValueId output : model.nodes[node].outputs) {
    if (output != kNone && !model.uses_of(output).empty())
      return model.uses_of(output).front().node;
  }
  return kNone;
}

std::string nearest_module(const graph::Model& model, NodeId node, auto step) {
  for (int i = 0; i < kStepsToNeighbour && (node = step(model, node)) != kNone; ++i) {
    if (std::string module = graph::module_path(model, node); !module.empty()) return module;
  }
  return {};
}

}  // namespace

std::string_view class_of(const graph::Model& model, NodeId node) {
  const graph::Origin* origin = model.origin_of(node);
  const std::vector<std::string_view> classes =
      origin == nullptr ? std::vector<std::string_view>() : origin->classes();
  return classes.empty() ? std::string_view() : DottedName(classes.front()).parts().back();
}

std::string Modules::around(NodeId node) const {
  // PyTorch marks the nodes of the outermost module too, and their path is empty.
  const graph::Origin* origin = model_.origin_of(node);
  if (model_.nodes[node].name.starts_with('/') ||
      (origin != nullptr && !origin->class_hierarchy.empty()))
    return {};
  const std::string before = nearest_module(model_, node, first_producer);
  if (before.empty()) return {};
  const std::string after = nearest_module(model_, node, first_reader);
  const std::string_view shared = DottedName(before).common(after);
  // What follows the last weights of a layer, such as its activation, is part of it.
  const std::string_view layer = DottedName(before).layer();
  return std::string(layer.size() > shared.size() ? layer : shared);
}

void Modules::build() {
  if (std::exchange(built_, true)) return;
  std::unordered_map<std::string, std::size_t> own_nodes;
  for (NodeId node = 0; node < model_.nodes.size(); ++node) {
    ++own_nodes[graph::module_path(model_, node)];
  }
  for (const auto& [module, nodes] : own_nodes) {
    for (std::size_t depth = 1; depth <= kMaxDepth && !module.empty(); ++depth) {
      const std::string_view prefix = DottedName(module).leading(depth);
      sizes_[std::string(prefix)] += nodes;
      if (prefix.size() == module.size()) break;
    }
  }
  for (const auto& [module, nodes] : sizes_)
    by_masked_name_[DottedName(module).without_numbers()].push_back(module);
}

std::size_t Modules::size_of(std::string_view module) {
  build();
  const auto found = sizes_.find(std::string(module));
  return found == sizes_.end() ? 0 : found->second;
}

std::vector<NodeId> Modules::nodes_in(std::string_view module) {
  for (auto node = static_cast<NodeId>(nodes_.size()); node < model_.nodes.size(); ++node) {
    const std::string own = graph::module_path(model_, node);
    nodes_.emplace(own.empty() ? around(node) : own, node);
  }
  std::vector<NodeId> found;
  for (auto entry = nodes_.lower_bound(module);
       entry != nodes_.end() && entry->first.starts_with(module); ++entry) {
    if (DottedName(entry->first).lies_in(module)) found.push_back(entry->second);
  }
  return found;
}

std::vector<std::string> Modules::left_out_of(std::span<const std::string> changed) {
  std::map<std::string, std::vector<std::string>> kinds;
  for (const std::string& module : std::set(changed.begin(), changed.end())) {
    kinds[DottedName(module).without_numbers()].push_back(module);
  }
  std::vector<std::string> left_out;
  for (const auto& [kind, modules] : kinds) {
    if (modules.size() < 2) continue;
    std::ranges::move(left_out_of_kind(modules), std::back_inserter(left_out));
  }
  return left_out;
}

/// `changed` differ only in their numbers, as "layers.0.fc1" and "layers.1.fc1" do. Their likes
/// differ in those same numbers and no others: "layers.2.fc1", but not "layers.2.fc2".
std::vector<std::string> Modules::left_out_of_kind(std::span<const std::string> changed) {
  const std::vector<std::string_view> sample = DottedName(changed.front()).parts();
  std::vector<bool> varies(sample.size());
  for (const std::string& module : changed) {
    const std::vector<std::string_view> parts = DottedName(module).parts();
    for (std::size_t i = 0; i < parts.size(); ++i) varies[i] = varies[i] || parts[i] != sample[i];
  }
  // A module that is new has no likes here, but the one that holds it has.
  std::size_t depth = std::min(sample.size(), kMaxDepth);
  while (depth > 0 && size_of(DottedName(changed.front()).leading(depth)) == 0) --depth;
  const auto likes = by_masked_name_.find(
      DottedName(DottedName(changed.front()).leading(depth)).without_numbers());
  if (likes == by_masked_name_.end() || likes->second.size() > kMostPerChanged * changed.size()) {
    return {};
  }

  std::set<std::string_view> covered;
  for (const std::string& module : changed) covered.insert(DottedName(module).leading(depth));
  std::vector<std::string> left_out;
  for (const std::string_view like : likes->second) {
    const std::vector<std::string_view> parts = DottedName(like).parts();
    bool fits = !covered.contains(like);
    for (std::size_t i = 0; fits && i < depth; ++i) fits = varies[i] || parts[i] == sample[i];
    if (fits) left_out.emplace_back(like);
  }
  if (left_out.size() >= covered.size() || left_out.size() > kMostLeftOut) return {};
  return left_out;
}

}  // namespace archdiff::findings
