#include "trials/namesakes.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/dotted_name.h"

namespace archdiff::trials {
namespace {

/// As "val_12" or "731", which another export may give to another weight.
bool is_counted_off(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  return last == std::string_view::npos || (last + 1 < name.size() && name[last] == '_');
}

}  // namespace

std::vector<ValuePair> find_namesakes(const Pair& pair) {
  std::map<std::string, Sides<std::multimap<std::string_view, ValueId>>> families;
  for (const Side side : kSides) {
    for (const graph::Graph& graph : pair[side].graphs) {
      for (const ValueId value : graph.constants) {
        const std::string_view name = pair[side].values[value].name;
        if (!pair.is_usable(side, value) && !is_counted_off(name))
          families[graph::DottedName(name).without_numbers()][side].emplace(name, value);
      }
    }
  }

  std::vector<ValuePair> namesakes;
  for (const auto& family : families | std::views::values) {
    // Where a layer came or went, those after it have other numbers.
    if (!std::ranges::equal(family.base | std::views::keys, family.head | std::views::keys))
      continue;
    for (const auto& [base, head] : std::views::zip(family.base, family.head)) {
      if (family.base.count(base.first) == 1) namesakes.push_back({base.second, head.second});
    }
  }
  return namesakes;
}

}  // namespace archdiff::trials
