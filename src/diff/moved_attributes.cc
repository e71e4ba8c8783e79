#include "diff/moved_attributes.h"

#include <algorithm>

#include "diff/describe.h"
#include "graph/attribute_values.h"
#include "graph/tensor_data.h"
#include "support/text.h"

namespace archdiff::diff {
namespace {

bool is_same_setting(std::string_view attribute, std::string_view input) {
  return attribute == lower_case(input) || (attribute == "value" && input == "constant_value");
}

bool holds_same_numbers(const graph::Attribute& attribute, const graph::Tensor& tensor) {
  if (attribute.has_stray_value) return false;
  const std::size_t length = length_of(attribute);
  if (const auto integers = read_integers(tensor, length); integers && !attribute.ints().empty()) {
    return std::ranges::equal(*integers, attribute.ints());
  }
  const auto numbers = read_numbers(tensor, length);
  return numbers && attribute.floats().size() == length &&
         std::ranges::equal(*numbers, attribute.floats());
}

/// `side` has the attribute.
std::optional<Detail> compare(const MatchedModels& models, Ids nodes, Side side,
                              const MovedAttribute& moved) {
  const graph::Model& other = models[opposite(side)];
  const graph::ValueId input = other.nodes[nodes[opposite(side)]].input(moved.slot);
  const graph::Attribute* attribute = models[side].nodes[nodes[side]].attribute(moved.name);
  if (input == kNone && (attribute == nullptr || attribute->is_default)) return std::nullopt;
  if (attribute == nullptr) attribute = models[side].default_of(nodes[side], moved.name);
  const graph::Tensor* constant = other.constant(input);
  if (attribute != nullptr && constant != nullptr && holds_same_numbers(*attribute, *constant))
    return std::nullopt;

  Detail detail{.name = moved.name};
  if (attribute != nullptr) detail.value[side] = format_value(models[side], *attribute);
  if (input != kNone) detail.value[opposite(side)] = source_of(other, input);
  return detail;
}

}  // namespace

std::vector<MovedAttribute> moved_attributes(const MatchedModels& models, Ids nodes) {
  Sides<const graph::Schema*> schemas;
  for (const Side side : kSides) {
    const graph::Node& node = models[side].nodes[nodes[side]];
    if (node.schema == kNone || node.callee != kNone) return {};
    schemas[side] = &models[side].schemas[node.schema];
  }
  std::vector<MovedAttribute> found;
  if (schemas.base->since_version == schemas.head->since_version) return found;

  for (const Side side : kSides) {
    const graph::Schema& other = *schemas[opposite(side)];
    for (const std::string& name : schemas[side]->attribute_names) {
      const auto input = std::ranges::find_if(
          other.input_names, [&](const std::string& each) { return is_same_setting(name, each); });
      if (name.empty() || input == other.input_names.end()) continue;
      MovedAttribute moved{name, static_cast<std::size_t>(input - other.input_names.begin())};
      // A node that has the setting in the form of the other opset is compared as it stands.
      if (models[side].nodes[nodes[side]].input(moved.slot) != kNone ||
          models[opposite(side)].nodes[nodes[opposite(side)]].attribute(name) != nullptr)
        continue;
      moved.change = compare(models, nodes, side, moved);
      found.push_back(std::move(moved));
    }
  }
  return found;
}

}  // namespace archdiff::diff
