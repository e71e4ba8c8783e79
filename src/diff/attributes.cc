#include "diff/attributes.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "diff/describe.h"
#include "graph/attribute_values.h"

namespace archdiff::diff {
namespace {

using graph::Attribute;
using AttributePair = Sides<const Attribute*>;

/// Calls `visit` once for each name in two sorted lists, with null for a side that lacks it.
template <typename Visit>
void for_each_name(Sides<std::span<const Attribute>> lists, Visit visit) {
  while (!lists.base.empty() || !lists.head.empty()) {
    const bool base_first =
        lists.head.empty() ||
        (!lists.base.empty() && lists.base.front().name < lists.head.front().name);
    const std::string& name = (base_first ? lists.base : lists.head).front().name;
    AttributePair pair;
    for (const Side side : kSides) {
      if (lists[side].empty() || lists[side].front().name != name) continue;
      pair[side] = &lists[side].front();
      lists[side] = lists[side].subspan(1);
    }
    visit(name, pair);
  }
}

bool same(const MatchedModels& models, AttributePair pair) {
  if (pair.base == nullptr || pair.head == nullptr) return pair.base == pair.head;
  if (same_value(models[Side::Base], *pair.base, models[Side::Head], *pair.head)) return true;
  // Tensors in attributes can be weights too.
  const auto ignored = [&](graph::TensorId base, graph::TensorId head) {
    const graph::Tensor& before = models[Side::Base].tensors[base];
    return before.is_weight && same_type(before, models[Side::Head].tensors[head]);
  };
  return models.options.ignore_weights && !pair.base->tensors().empty() &&
         pair.base->has_stray_value == pair.head->has_stray_value &&
         std::ranges::equal(pair.base->tensors(), pair.head->tensors(), ignored);
}

/// For values that differ where their summaries do not: a place where they part.
std::string first_difference(const graph::Model& model, const Attribute& own,
                             const Attribute& other) {
  const auto entry = [&]<typename T>(std::span<const T> list, std::span<const T> other_list) {
    Attribute single;
    const auto at = std::ranges::mismatch(list, other_list).in1;
    if (at == list.end()) return std::string();
    single.value = std::vector<T>{*at};
    return fmt::format(", entry {} is {}", at - list.begin(), format_value(model, single));
  };
  std::string text;
  if (own.is_list) {
    text = entry(own.ints(), other.ints()) + entry(own.floats(), other.floats()) +
           entry(own.strings(), other.strings());
  }
  return text.empty() ? fmt::format(", hash {:08x}", digest(model, own) >> 32U) : text;
}

Detail describe(const MatchedModels& models, const std::string& name, AttributePair pair) {
  Sides<std::string> text;
  for (const Side side : kSides) {
    if (pair[side] != nullptr) text[side] = format_value(models[side], *pair[side]);
  }
  const bool look_alike = pair.base != nullptr && text.base == text.head;
  Detail detail{.name = name};
  for (const Side side : kSides) {
    if (pair[side] == nullptr) continue;
    if (look_alike && pair.base->value.index() != pair.head->value.index()) {  // as 1 and 1.0
      text[side] += pair[side]->floats().empty() ? "" : " (float)";
    } else if (look_alike) {
      text[side] += first_difference(models[side], *pair[side], *pair[opposite(side)]);
    }
    detail.value[side] = std::move(text[side]);
  }
  return detail;
}

/// A graph that only one side has is a record of its own.
bool is_only_graphs(AttributePair pair) {
  return std::ranges::all_of(kSides,
                             [&](Side side) {
                               return pair[side] == nullptr || (!pair[side]->graphs().empty() &&
                                                                pair[side]->unknown_fields.empty());
                             }) &&
         (pair.base == nullptr || pair.head == nullptr);
}

/// A call that follows its function in gaining or losing a parameter has no record of its own.
bool follows_parameter(const MatchedModels& models, Ids nodes, const std::string& name,
                       AttributePair pair) {
  return std::ranges::all_of(kSides, [&](Side side) {
    const graph::FunctionId callee = models[side].nodes[nodes[side]].callee;
    if (callee == kNone) return false;
    const bool is_parameter =
        find_attribute(models[side].functions[callee].parameters, name) != nullptr;
    return is_parameter == (pair[side] != nullptr) &&
           (pair.base == nullptr || pair.head == nullptr);
  });
}

}  // namespace

std::vector<Detail> compare_attributes(const MatchedModels& models, Ids nodes) {
  const graph::Node& base = models[Side::Base].nodes[nodes.base];
  const graph::Node& head = models[Side::Head].nodes[nodes.head];
  std::vector<Detail> details;
  const auto compare_one = [&](const std::string& name, AttributePair pair) {
    if (is_only_graphs(pair) || follows_parameter(models, nodes, name, pair)) return;
    // Each side has its own default, which an opset or a function's edit may have moved.
    const AttributePair defaults{models[Side::Base].default_of(nodes.base, name),
                                 models[Side::Head].default_of(nodes.head, name)};
    const auto is_default = [&](Side side) {
      return pair[side] == nullptr || pair[side]->is_default;
    };
    if (std::ranges::all_of(kSides, is_default) &&
        (pair.base == nullptr || pair.head == nullptr || defaults.base != nullptr) &&
        same(models, defaults))
      return;
    for (const Side side : kSides) {
      if (pair[side] != nullptr) continue;
      pair[side] = defaults[side];
      if (pair[side] == nullptr && is_default(opposite(side))) return;
    }
    if (!same(models, pair)) details.push_back(describe(models, name, pair));
  };
  for_each_name({base.attributes, head.attributes}, compare_one);
  compare_unknown_fields(base.unknown_fields(), head.unknown_fields(), details);
  return details;
}

Parameters::Parameters(const MatchedModels& models) : models_(models) {
  for (const Side side : kSides) {
    if (models[side].functions.empty()) continue;
    for (const graph::Node& node : models[side].nodes) {
      if (node.callee == kNone) continue;
      for (const Attribute& attribute : node.attributes)
        given_[side].insert({{node.callee, attribute.name}, &attribute});
    }
  }
}

std::vector<Detail> Parameters::compare(Ids functions) const {
  std::vector<Detail> details;
  const auto compare_one = [&](const std::string& name, AttributePair pair) {
    if (is_only_graphs(pair) || same(models_, pair)) return;
    details.push_back(describe(models_, name, pair));
    for (const Side side : kSides) {
      if (pair[opposite(side)] == nullptr)
        std::get<std::string>(*details.back().value[side]) +=
            given_by_calls(side, functions[side], name);
    }
  };
  for_each_name({models_[Side::Base].functions[functions.base].parameters,
                 models_[Side::Head].functions[functions.head].parameters},
                compare_one);
  return details;
}

std::string Parameters::given_by_calls(Side side, graph::FunctionId function,
                                       const std::string& name) const {
  constexpr std::size_t most_shown = 8;
  std::set<std::string> values;
  for (auto [given, end] = given_[side].equal_range({function, name}); given != end; ++given) {
    values.insert(format_value(models_[side], *given->second));
  }
  if (values.empty()) return {};
  return fmt::format("; calls give {}{}", fmt::join(values | std::views::take(most_shown), ", "),
                     values.size() > most_shown ? ", …" : "");
}

std::vector<Detail> list_attributes(const MatchedModels& models, Ids nodes) {
  Sides<std::span<const Attribute>> lists;
  for (const Side side : kSides) {
    if (nodes[side] != kNone) lists[side] = models[side].nodes[nodes[side]].attributes;
  }
  std::vector<Detail> details;
  for_each_name(lists, [&](const std::string& name, AttributePair pair) {
    for (const Side side : kSides) {
      if (pair[side] != nullptr && pair[side]->is_default) pair[side] = nullptr;
    }
    if (!same(models, pair)) details.push_back(describe(models, name, pair));
  });
  return details;
}

}  // namespace archdiff::diff
