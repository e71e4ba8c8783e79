#include "match/port_names.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "graph/dotted_name.h"
#include "support/sides.h"

namespace archdiff::match {
namespace {

using Models = Sides<const graph::Model*>;

/// Whether at least half of the smaller side's weights occur once on each side.
bool weights_identify_nodes(Models models) {
  std::unordered_map<Hash, Sides<int>> occurrences;
  Sides<int> weights;
  for (const Side side : kSides) {
    for (const graph::Tensor& tensor : models[side]->tensors) {
      if (!tensor.is_weight || tensor.fingerprint == 0) continue;
      ++occurrences[tensor.fingerprint][side];
      ++weights[side];
    }
  }
  const auto unique = std::ranges::count_if(
      occurrences, [](const auto& entry) { return entry.second == Sides<int>{1, 1}; });
  return unique > 0 && 2 * unique >= std::min(weights.base, weights.head);
}

PortNames::List read_list(Models models, std::vector<graph::Port> graph::Graph::* list,
                          bool ignore_names, bool by_values) {
  const bool same_count = (models.base->main().*list).size() == (models.head->main().*list).size();

  Sides<std::unordered_set<std::string_view>> names;
  std::unordered_map<std::string, int> family_growth;
  for (const Side side : kSides) {
    for (const graph::Port& port : models[side]->main().*list) {
      const std::string_view name = models[side]->values[port.value].name;
      names[side].insert(name);
      family_growth[graph::DottedName(name).without_numbers()] += side == Side::Head ? 1 : -1;
    }
  }
  if (ignore_names && same_count) {
    // The same names in another order are moved ports or swapped names. The dataflow tells which.
    const auto name_in = [&](Side side) {
      return [&model = *models[side]](const graph::Port& port) -> auto& {
        return model.values[port.value].name;
      };
    };
    const bool reordered = names.base == names.head &&
                           !std::ranges::equal(models.base->main().*list, models.head->main().*list,
                                               {}, name_in(Side::Base), name_in(Side::Head));
    return {.by_position = !reordered};
  }
  const bool may_shift = !same_count && by_values && weights_identify_nodes(models);
  std::erase_if(names.head, [&](std::string_view name) {
    return !names.base.contains(name) ||
           (may_shift && family_growth[graph::DottedName(name).without_numbers()] != 0);
  });
  return {.anchors = std::move(names.head)};
}

}  // namespace

PortNames read_port_names(const graph::Model& base, const graph::Model& head, bool ignore_names,
                          bool by_values) {
  return {read_list({&base, &head}, &graph::Graph::inputs, ignore_names, by_values),
          read_list({&base, &head}, &graph::Graph::outputs, ignore_names, by_values)};
}

}  // namespace archdiff::match
