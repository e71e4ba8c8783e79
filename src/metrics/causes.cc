#include "metrics/causes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "graph/dotted_name.h"
#include "graph/tensor_data.h"
#include "support/checked.h"
#include "support/text.h"

namespace archdiff::metrics {
namespace {

using graph::kNone;
using Kind = Contribution::Kind;

constexpr std::size_t kMostCauses = 3;
constexpr std::size_t kMostEqualCauses = 6;
/// Causes are listed until they make up this much of all that moved.
constexpr double kMost = 0.8;
constexpr std::size_t kMaxNameBytes = 200;
/// Beyond this, only the cheap grouping by op is tried.
constexpr std::size_t kMostItems = 20'000;

/// A tensor or a node whose amount differs between the sides.
struct Item {
  Kind kind = Kind::Tensor;  // what `path` names
  std::string path;
  std::string module;  // for a tensor, these two are of its reader
  std::string op;
  std::string retyped;
  Sides<std::uint64_t> amount;
};

/// Gives the cause that an item belongs to, without its amount.
using Grouping = Contribution (*)(const Item&);

/// The part of the item's path that may hold a layer's number. That of a "val_12" is none.
std::string_view module_part(const Item& item) {
  return item.kind == Kind::Tensor ? graph::DottedName(item.path).parent() : item.path;
}

Contribution by_op(const Item& item) {
  return {.kind = Kind::Op, .name = item.op};
}

Contribution at_path(const Item& item, std::string path) {
  if (path.empty()) return by_op(item);
  return {
      .kind = item.kind, .name = std::move(path), .op = item.kind == Kind::Module ? item.op : ""};
}

Contribution by_name(const Item& item) {
  return at_path(item, item.path);
}

Contribution by_type(const Item& item) {
  return item.retyped.empty() ? by_name(item)
                              : Contribution{.kind = Kind::Type, .name = item.retyped};
}

/// "layers.3.mlp.up" belongs to "layers.3", and so does a "val_12" that it reads.
Contribution by_layer(const Item& item) {
  for (const std::string_view module : {module_part(item), std::string_view(item.module)}) {
    const std::string_view layer = graph::DottedName(module).layer();
    if (!layer.empty()) return {.kind = Kind::Module, .name = std::string(layer)};
  }
  return by_name(item);
}

/// "layers.3.mlp.up" belongs to "layers.*.mlp.up".
Contribution by_role(const Item& item) {
  const std::string_view module = module_part(item);
  return at_path(item, graph::DottedName(module).in_any_layer() + item.path.substr(module.size()));
}

/// "layers.3.mlp.up" belongs to "layers.*".
Contribution by_stack(const Item& item) {
  Contribution cause = by_layer(item);
  if (cause.op.empty() && cause.kind == Kind::Module)
    cause.name = graph::DottedName(cause.name).in_any_layer();
  return cause;
}

/// Negative for a cause that went against the whole.
double movement(const Contribution& cause, bool grew) {
  const auto [less, more] = std::minmax(cause.amount.base, cause.amount.head);
  return static_cast<double>(more - less) *
         ((cause.amount.head > cause.amount.base) == grew ? 1 : -1);
}

/// Sorts the causes, and tells how many of them make up most of the movement. Equal ones go
/// together.
std::size_t rank(std::vector<Contribution>& causes, bool grew) {
  const auto moved = [&](const Contribution& cause) { return movement(cause, grew); };
  std::erase_if(causes, [&](const Contribution& cause) { return moved(cause) == 0; });
  std::ranges::stable_sort(causes, std::greater(), moved);
  double rest = 0;
  for (const Contribution& cause : causes) rest += kMost * std::max(moved(cause), 0.0);
  std::size_t needed = 0;
  while (rest > 0 && needed < causes.size()) rest -= moved(causes[needed++]);
  while (needed > 0 && needed < causes.size() && moved(causes[needed]) == moved(causes[needed - 1]))
    ++needed;
  return needed;
}

std::vector<Contribution> group(std::span<const Item> items, Grouping grouping) {
  std::map<std::tuple<Kind, std::string, std::string>, Sides<std::uint64_t>> sums;
  for (const Item& item : items) {
    Contribution cause = grouping(item);
    auto& sum = sums[{cause.kind, std::move(cause.name), std::move(cause.op)}];
    for (const Side side : kSides) sum[side] = saturating_add(sum[side], item.amount[side]);
  }
  std::vector<Contribution> causes;
  for (const auto& [key, amount] : sums) {
    const auto& [kind, name, op] = key;
    causes.push_back({.kind = kind, .name = name, .op = op, .amount = amount});
  }
  return causes;
}

/// The first grouping that needs only a few causes, or else the one that needs the fewest.
std::vector<Contribution> summarise(std::span<const Item> items, bool grew) {
  std::vector<Contribution> best;
  std::size_t fewest = SIZE_MAX;
  for (const Grouping grouping : {by_name, by_type, by_layer, by_role, by_op, by_stack}) {
    if (items.size() > kMostItems && grouping != by_op) continue;
    std::vector<Contribution> causes = group(items, grouping);
    if (const std::size_t needed = rank(causes, grew); needed < fewest) {
      fewest = needed;
      best = std::move(causes);
    }
    if (fewest <= kMostCauses) break;
  }
  keep_largest(best, grew);
  return best;
}

std::string tensor_name(const graph::Model& model, graph::ValueId value) {
  return value == kNone ? "" : shorten(model.values[value].name, kMaxNameBytes);
}

std::string op_name(const graph::Model& model, graph::NodeId node) {
  return shorten(model.op_of(node).type, kMaxNameBytes);
}

/// Either of `values` may be kNone.
Item tensor_item(Models models, Sides<graph::ValueId> values, Sides<std::uint64_t> amount) {
  const Side side = values.head == kNone ? Side::Base : Side::Head;
  const graph::ValueId value = values[side];
  Item item{.path = tensor_name(*models[side], value), .amount = amount};
  if (const auto uses = models[side]->uses_of(value); !uses.empty()) {
    item.module = shorten(module_path(*models[side], uses.front().node), kMaxNameBytes);
    item.op = op_name(*models[side], uses.front().node);
  } else {
    item.op = "no node";
  }
  if (values.base != kNone && values.head != kNone) {
    const Sides types{models.base->tensor_of(values.base).type,
                      models.head->tensor_of(values.head).type};
    if (types.base != types.head)
      item.retyped = fmt::format("{} → {}", name_of(types.base), name_of(types.head));
  }
  return item;
}

std::vector<Item> node_items(Models models, const match::Matching& matching,
                             Sides<std::span<const std::uint64_t>> shares) {
  std::vector<Item> items;
  for (const Side side : {Side::Head, Side::Base}) {
    for (graph::NodeId node = 0; node < shares[side].size(); ++node) {
      const graph::NodeId partner = matching.nodes[side][node];
      if (side == Side::Base && partner != kNone) continue;
      Sides<std::uint64_t> amount;
      amount[side] = shares[side][node];
      if (partner != kNone) amount.base = shares.base[partner];
      if (amount.base == amount.head) continue;
      const std::string module = items.size() > kMostItems ? "" : module_path(*models[side], node);
      items.push_back({.kind = Kind::Module,
                       .path = shorten(module, kMaxNameBytes),
                       .op = op_name(*models[side], node),
                       .amount = amount});
    }
  }
  return items;
}

/// Says of a weight that came or went whether it is a copy, or stands in for a shared one.
void explain_sharing(Models models, std::span<const diff::TensorPair> pairs, Side side,
                     graph::ValueId lone, Contribution& cause) {
  const graph::Model& model = *models[side];
  const graph::Tensor& tensor = model.tensor_of(lone);
  if (!tensor.is_weight) return;
  const auto own = std::ranges::find(
      pairs, lone, [&](const diff::TensorPair& pair) { return pair.values[side]; });
  const graph::ValueId instead = own == pairs.end() ? kNone : own->values[opposite(side)];
  cause.shared_with = tensor_name(*models[opposite(side)], instead);
  const auto twin = std::ranges::find_if(pairs, [&](const diff::TensorPair& pair) {
    return pair.is_primary && tensor.fingerprint != 0 &&
           model.tensor_of(pair.values[side]).fingerprint == tensor.fingerprint &&
           (instead == kNone || pair.values[opposite(side)] == instead);
  });
  if (twin != pairs.end() && same_values(tensor, model.tensor_of(twin->values[side]))) {
    cause.copy_of = tensor_name(model, twin->values[side]);
  }
}

}  // namespace

void keep_largest(std::vector<Contribution>& causes, bool grew) {
  const auto moved = [&](std::size_t index) { return movement(causes[index], grew); };
  const std::size_t needed = rank(causes, grew);
  if (causes.empty()) return;
  const auto matters = [&](std::size_t index) { return std::abs(moved(index)) >= moved(0) / 20; };

  std::size_t kept = std::min(needed, kMostCauses);
  while (causes.size() <= kMostCauses && kept < causes.size() && moved(kept) > 0 && matters(kept))
    ++kept;
  // Three of four equal layers would suggest that the fourth is different.
  const auto parts_equals = [&] {
    return kept > 0 && kept < causes.size() && moved(kept) == moved(kept - 1);
  };
  while (parts_equals() && kept < kMostEqualCauses) ++kept;
  while (parts_equals() && moved(kept) != moved(0)) --kept;

  const std::size_t last = causes.size() - 1;
  if (moved(last) < 0 && matters(last)) std::swap(causes[kept++], causes[last]);
  causes.resize(kept);
}

std::vector<Contribution> size_causes(Models models, const match::Matching& matching,
                                      std::span<const diff::TensorPair> pairs, Size size,
                                      bool grew) {
  Sides<std::vector<graph::ValueId>> partners;
  for (const Side side : kSides) partners[side].assign(models[side]->values.size(), kNone);
  for (const diff::TensorPair& pair : pairs) {
    for (const Side side : kSides) {
      if (pair.is_primary) partners[side][pair.values[side]] = pair.values[opposite(side)];
    }
  }

  Sides<std::vector<std::uint64_t>> in_attributes;
  for (const Side side : kSides) {
    for (graph::NodeId node = 0; node < models[side]->nodes.size(); ++node)
      in_attributes[side].push_back(size_of_attributes(*models[side], node, size));
  }
  std::vector<Item> items = node_items(models, matching, {in_attributes.base, in_attributes.head});
  std::map<std::string, std::pair<Side, graph::ValueId>> lone;  // by name
  for (const Side side : kSides) {
    for (graph::ValueId value = 0; value < partners[side].size(); ++value) {
      const graph::ValueId partner = partners[side][value];
      if (models[side]->values[value].tensor == kNone || (side == Side::Head && partner != kNone))
        continue;
      Sides<graph::ValueId> values{kNone, partner};
      values[side] = value;
      Sides<std::uint64_t> amount;
      for (const Side each : kSides) {
        if (values[each] != kNone) amount[each] = size_of_value(*models[each], values[each], size);
      }
      if (amount.base == amount.head) continue;
      items.push_back(tensor_item(models, values, amount));
      if (partner == kNone) lone.try_emplace(items.back().path, side, value);
    }
  }

  std::vector<Contribution> causes = summarise(items, grew);
  for (Contribution& cause : causes) {
    const auto found = cause.kind == Kind::Tensor ? lone.find(cause.name) : lone.end();
    if (found != lone.end())
      explain_sharing(models, pairs, found->second.first, found->second.second, cause);
  }
  return causes;
}

std::vector<Contribution> node_causes(Models models, const match::Matching& matching,
                                      Sides<std::span<const std::uint64_t>> shares, bool grew) {
  return summarise(node_items(models, matching, shares), grew);
}

}  // namespace archdiff::metrics
