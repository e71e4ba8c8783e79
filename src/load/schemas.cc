#include "load/schemas.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <ranges>
#include <string_view>
#include <tuple>

#include "graph/tensor_data.h"
#include "load/attribute_reader.h"
#include "load/runtime_schemas.h"
#include "load/wire.h"
#include "support/text.h"

namespace archdiff::load {
namespace {

using namespace std::string_view_literals;

struct SchemaRow {
  std::string_view domain;
  std::string_view type;
  std::int64_t since_version = 0;
  bool variadic_outputs = false;
  std::string_view defaults;    // a NodeProto with nothing but attributes
  std::string_view inputs;      // names, separated by spaces
  std::string_view attributes;  // likewise
};

/// Sorted by domain, type and version.
constexpr auto kSchemas = std::to_array<SchemaRow>({
#include "schema_table.inc"
});

bool all_are(std::span<const std::int64_t> numbers, std::int64_t wanted) {
  return !numbers.empty() && std::ranges::count(numbers, wanted) == std::ssize(numbers);
}

/// The same list for each direction.
bool repeats(std::span<const std::string> names, std::initializer_list<std::string_view> pattern) {
  if (names.empty() || names.size() % pattern.size() != 0) return false;
  return std::ranges::all_of(names | std::views::chunk(pattern.size()),
                             [&](const auto& chunk) { return std::ranges::equal(chunk, pattern); });
}

}  // namespace

std::optional<graph::Schema> find_schema(const graph::Op& op, std::int64_t version) {
  if (auto schema = find_runtime_schema(op)) return schema;
  const auto key = [](const SchemaRow& row) {
    return std::tuple(row.domain, row.type, row.since_version);
  };
  const auto* after =
      std::ranges::upper_bound(kSchemas, key({op.domain, op.type, version}), {}, key);
  if (after == kSchemas.begin()) return std::nullopt;
  const SchemaRow& row = *std::prev(after);
  if (row.domain != op.domain || row.type != op.type) return std::nullopt;

  graph::Schema schema{row.since_version, row.variadic_outputs};
  for (const wire::Field& field : wire::Fields(row.defaults)) {
    schema.defaults.push_back(read_attribute(field.bytes(), {}));
  }
  sort_attributes(schema.defaults);
  for (const std::string_view name : split(row.inputs, ' ')) schema.input_names.emplace_back(name);
  for (const std::string_view name : split(row.attributes, ' '))
    schema.attribute_names.emplace_back(name);
  return schema;
}

bool is_prose_default(const graph::Model& model, graph::NodeId node,
                      const graph::Attribute& attribute) {
  const graph::Op& op = model.op_of(node);
  const graph::SchemaId schema = model.nodes[node].schema;
  const std::string& name = attribute.name;
  if (!op.domain.empty() || schema == graph::kNone || !attribute.unknown_fields.empty() ||
      attribute.has_stray_value || !attribute.stray_reference.empty() ||
      !std::ranges::contains(model.schemas[schema].attribute_names, name) ||
      attribute.is_list == (name == "value" || name == "dtype")) {
    return false;
  }
  const auto ints = attribute.ints();
  const bool convolves = model.traits_of(node).has(graph::Trait::Convolution);
  if (convolves || model.traits_of(node).has(graph::Trait::Pool)) {
    if (name == "strides" || name == "dilations") return all_are(ints, 1);
    if (name == "output_padding") return all_are(ints, 0);
    if (name == "kernel_shape") return convolves && !ints.empty();  // it repeats the weight's shape
    // The standard forbids pads beside auto_pad.
    const graph::Attribute* auto_pad = model.nodes[node].attribute("auto_pad");
    return name == "pads" && all_are(ints, 0) &&
           (auto_pad == nullptr || repeats(auto_pad->strings(), {"NOTSET"}));
  }
  if (op.type == "Transpose" && name == "perm") {
    return !ints.empty() &&
           std::ranges::equal(ints | std::views::reverse, std::views::iota(0Z, std::ssize(ints)));
  }
  if (op.type == "ConstantOfShape" && name == "value" && attribute.tensors().size() == 1) {
    const graph::Tensor& value = model.tensors[attribute.tensors().front()];
    return value.type == graph::DataType::Float && value.dims.size() == 1 &&
           read_bytes(value, 4) == std::string(4, '\0');
  }
  if (op.type == "Scan" && (name.ends_with("_axes") || name.ends_with("directions")))
    return all_are(ints, 0);
  if (op.type == "SequenceEmpty" && name == "dtype") return all_are(ints, 1);
  if (name != "activations") return false;
  return (op.type == "LSTM" && repeats(attribute.strings(), {"Sigmoid", "Tanh", "Tanh"})) ||
         (op.type == "GRU" && repeats(attribute.strings(), {"Sigmoid", "Tanh"})) ||
         (op.type == "RNN" && repeats(attribute.strings(), {"Tanh"}));
}

}  // namespace archdiff::load
