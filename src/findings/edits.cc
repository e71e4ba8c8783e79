#include "findings/edits.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "findings/disjoint_sets.h"
#include "findings/moves.h"
#include "findings/regions.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::NodeId;

/// Whether most of `others` stand in the place of `module`: in what held it, or in a new module
/// beside it.
bool take_place_of(const NodeRefs& others, std::string_view module, Modules& own_side) {
  const DottedName name(module);
  const auto is_near = [&](const diff::NodeRef* node) {
    const std::string_view sibling = DottedName(node->module).leading(name.parts().size());
    return name.lies_in(node->module) ||
           (DottedName(sibling).parent() == name.parent() && own_side.size_of(sibling) == 0);
  };
  return 2 * std::ranges::count_if(others, is_near) >= std::ssize(others);
}

/// A module that only `side` has and that lies whole in `region`, with nothing in its place.
std::string stray_module(const Records& region, Side side, Context& context) {
  const NodeRefs others = edited_nodes(region, opposite(side));
  if (others.empty()) return {};
  std::map<std::string, std::size_t> members;  // an outer module sorts before those in it
  for (const diff::NodeRef* node : edited_nodes(region, side)) {
    const DottedName name(node->module);
    for (std::size_t depth = 1; depth <= std::min(name.parts().size(), kDeepestModule); ++depth)
      ++members[std::string(name.leading(depth))];
  }
  Modules& own = context.modules[side];
  Modules& other = context.modules[opposite(side)];
  std::set<std::string_view> tried;  // take_place_of() gives one answer for all in one parent
  for (const auto& [module, count] : members) {
    if (count < kSmallestModule || module.empty() || count != own.size_of(module) ||
        other.size_of(module) > 0)
      continue;
    const std::string_view parent = DottedName(module).parent();
    if (module.contains('.') && other.size_of(parent) == 0) continue;
    if (tried.insert(parent).second && !take_place_of(others, module, own)) return module;
  }
  return {};
}

/// Of a replaced node, the half that lies elsewhere stays in `region`.
Records take_module(Records& region, Side side, std::string_view module) {
  Records taken = take(region, [&](const Record& record) {
    return !is_rewire(record) && record.node(side) != nullptr &&
           DottedName(record.node(side)->module).lies_in(module);
  });
  for (Record& record : taken) {
    if (record.node(opposite(side)) == nullptr) continue;
    region.push_back(record);
    region.back().explained = side;
    record.explained = opposite(side);
  }
  return taken;
}

std::vector<Records> split_off_modules(std::vector<Records> regions, Context& context) {
  std::vector<Records> edits;
  for (Records& region : regions) {
    const std::size_t before = edits.size();
    for (const Side side : kSides) {
      if (region.size() <= kSmallestModule) break;
      if (const std::string module = stray_module(region, side, context); !module.empty())
        edits.push_back(take_module(region, side, module));
    }
    if (edits.size() == before) {
      edits.push_back(std::move(region));
    } else {
      std::ranges::move(regions_of(region, context), std::back_inserter(edits));
    }
  }
  return edits;
}

/// The nodes of head that a region made; or where it only took some away, those that read them.
std::vector<NodeId> nodes_in_head(const Records& region, const Context& context) {
  std::vector<NodeId> nodes;
  for (const diff::NodeRef* node : edited_nodes(region, Side::Head)) nodes.push_back(node->id);
  if (!nodes.empty()) return nodes;
  const graph::Model& base = context[Side::Base];
  for (const diff::NodeRef* node : edited_nodes(region, Side::Base)) {
    const graph::ValueId result = base.nodes[node->id].output(0);
    if (result == kNone || base.uses_of(result).size() != 1) continue;
    const NodeId reader = context.matching.nodes.base[base.uses_of(result).front().node];
    if (reader != kNone && module_path(context[Side::Head], reader) == node->module)
      nodes.push_back(reader);
  }
  return nodes;
}

std::vector<Records> join_by_line(std::vector<Records> regions, const Context& context) {
  const graph::Model& base = context[Side::Base];
  const graph::Model& head = context[Side::Head];
  if (head.origins.empty() || regions.size() < 2) return regions;
  std::map<std::string_view, NodeId> in_base;  // a node of each module
  for (NodeId node = 0; node < base.nodes.size(); ++node)
    in_base.try_emplace(base.nodes[node].scope(), node);

  // The regions by scope, module and trace. In a module with a new class, all traces count as one.
  std::map<std::tuple<const Scope*, std::string_view, std::string_view>, std::set<std::size_t>>
      made;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    for (const NodeId node : nodes_in_head(regions[i], context)) {
      const graph::Origin* origin = head.origin_of(node);
      if (origin == nullptr) continue;
      const std::string_view module = head.nodes[node].scope();
      const auto old = in_base.find(module);
      const std::string_view was =
          module.empty() || old == in_base.end() ? "" : class_of(base, old->second);
      const bool has_new_class = !was.empty() && was != class_of(head, node);
      if (has_new_class || !origin->stack_trace.empty())
        made[{regions[i].front().scope, module,
              has_new_class ? std::string_view() : origin->stack_trace}]
            .insert(i);
    }
  }

  std::vector<Hash> signatures(regions.size());
  for (std::size_t i = 0; i < regions.size(); ++i) {
    for (const Record& record : regions[i]) signatures[i] += signature_of(record);
  }
  DisjointSets joined(regions.size());
  for (const auto& [key, members] : made) {
    // A line that makes the same change twice, as for q and for k, is better said as a repeat.
    std::set<Hash> distinct;
    for (const std::size_t member : members) distinct.insert(signatures[member]);
    if (distinct.size() < members.size()) continue;
    for (const std::size_t member : members) joined.join(*members.begin(), member);
  }
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (const std::size_t root = joined.root(i); root != i)
      std::ranges::move(std::exchange(regions[i], {}), std::back_inserter(regions[root]));
  }
  std::erase_if(regions, [](const Records& region) { return region.empty(); });
  return regions;
}

}  // namespace

std::vector<Records> edits_of(const Records& records, Context& context) {
  std::vector<Records> regions = split_off_modules(regions_of(records, context), context);
  return join_by_line(join_moves(std::move(regions), context), context);
}

}  // namespace archdiff::findings
