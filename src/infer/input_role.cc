#include "infer/input_role.h"

#include <algorithm>
#include <set>
#include <utility>

#include "graph/tensor_data.h"
#include "support/text.h"

namespace archdiff::infer {
namespace {

using graph::DataType;
using graph::kNone;
using graph::Trait;
using graph::ValueId;

/// The rows of the table that `use` indexes: 0 if it is no index, and 2 if the table is computed.
std::int64_t rows_at(const graph::Model& model, graph::Use use) {
  const graph::Node& node = model.nodes[use.node];
  const auto& tables = model.traits_of(use.node).tables;
  ValueId table = use.slot < tables.size() ? node.input(tables.at(use.slot)) : kNone;
  if (table == kNone) return 0;
  if (const graph::NodeId maker = model.values[table].producer;
      maker != kNone && model.nodes[maker].input(0) != kNone) {
    const graph::OpTraits& op = model.traits_of(maker);
    if (op.has(Trait::Converts) || op.has(Trait::Copies) || op.has(Trait::Dequantizes))
      table = model.nodes[maker].input(0);
  }
  const graph::TensorId tensor = model.values[table].tensor;
  const auto axis = static_cast<std::size_t>(node.int_attribute("axis", 0));
  return tensor != kNone && axis < model.tensors[tensor].dims.size()
             ? model.tensors[tensor].dims[axis]
             : 2;
}

bool holds(const graph::Model& model, ValueId value, double number) {
  const graph::Tensor* tensor = model.constant(value);
  return tensor != nullptr && read_numbers(*tensor, 1) == std::vector{number};
}

/// Whether the reader takes the value for true or false, or counts its ones.
bool reads_as_mask(const graph::Model& model, graph::Use use) {
  const graph::Node& node = model.nodes[use.node];
  const graph::OpTraits& op = model.traits_of(use.node);
  if (op.has(Trait::Converts))
    return node.int_attribute("to", 0) == std::to_underlying(DataType::Bool);
  if (op.subtracts()) return use.slot == 1 && holds(model, node.input(0), 1);
  return op.has(Trait::Attention) && use.slot > 2;
}

/// Whether the reader puts a huge negative number where the value is true.
bool masks_where_true(const graph::Model& model, graph::Use use) {
  const graph::Node& node = model.nodes[use.node];
  const graph::OpTraits& op = model.traits_of(use.node);
  const bool selects = op.has(Trait::KeepsValues) && !op.has(Trait::Plumbing) && use.slot == 0;
  const graph::Tensor* tensor =
      selects || op.multiplies() ? model.constant(node.input(1 - use.slot)) : nullptr;
  const auto numbers = tensor == nullptr ? std::nullopt : read_numbers(*tensor, 1);
  return numbers && !numbers->empty() && numbers->front() <= -1'000;
}

InputRole::Counts counts_at(const graph::Model& model, graph::Use use) {
  using enum InputRole::Counts;
  const graph::OpTraits& op = model.traits_of(use.node);
  return use.slot == op.row_lengths     ? RowLengths
         : use.slot == op.last_position ? LastPosition
         : use.slot == op.longest_row   ? LongestRow
                                        : Nothing;
}

/// Along the last axis but one, as a cache grows. Images are joined along their channels.
bool gets_more_rows(const graph::Model& model, graph::Use use, std::size_t rank) {
  const graph::Node& node = model.nodes[use.node];
  const std::int64_t axis = node.int_attribute("axis", 0);
  return model.traits_of(use.node).has(Trait::Joins) && use.slot + 1 < node.inputs.size() &&
         (axis == -2 || std::cmp_equal(axis + 2, rank));
}

/// Visits the uses of `input`, and of all that keeps its values, also in functions.
void for_each_use(const graph::Model& model, ValueId input, auto visit) {
  std::set<ValueId> seen{kNone, input};
  for (std::vector<ValueId> open{input}; !open.empty();) {
    const auto uses = model.uses_of(open.back());
    open.pop_back();
    const auto follow = [&](ValueId value) {
      if (seen.insert(value).second) open.push_back(value);
    };
    for (const graph::Use use : uses) {
      const graph::Node& node = model.nodes[use.node];
      visit(use);
      if (node.callee != kNone) {
        const auto& ports = model.graphs[model.functions[node.callee].body].inputs;
        if (use.slot < ports.size()) follow(ports[use.slot].value);
      } else if (model.traits_of(use.node).has(Trait::KeepsValues)) {
        std::ranges::for_each(node.outputs, follow);
      }
    }
  }
}

}  // namespace

InputRole role_of(const graph::Model& model, const graph::Port& input) {
  const graph::Type type = model.type_of(input);
  const std::size_t rank = type.shape ? type.shape->size() : 0;
  InputRole role;
  bool used_as_mask = false;
  for_each_use(model, input.value, [&](graph::Use use) {
    const std::int64_t rows = is_floating(type.element) ? 0 : rows_at(model, use);
    if (rows > 0 && (role.table_rows == 0 || rows < role.table_rows)) role.table_rows = rows;
    used_as_mask |= reads_as_mask(model, use);
    role.marks_padding |= masks_where_true(model, use);
    if (rank < 2 || type.shape->back().size == 1)
      role.counts = std::max(role.counts, counts_at(model, use));
    role.is_cache |= gets_more_rows(model, use, rank) ||
                     (model.traits_of(use.node).has(Trait::Attention) && use.slot > 2);
  });

  // A name only tips the balance: "masked_image" is no mask, and "mask_positions" is an index.
  const bool named = lower_case(model.values[input.value].name).contains("mask");
  role.is_mask = role.table_rows == 0 &&
                 (is_floating(type.element)
                      ? named && used_as_mask
                      : named || (rank > 1 && (used_as_mask || type.element == DataType::Bool)));
  role.is_cache &= is_floating(type.element) && !role.is_mask && rank > 2;
  return role;
}

}  // namespace archdiff::infer
