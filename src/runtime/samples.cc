#include "runtime/samples.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "graph/raw_layout.h"
#include "infer/input_role.h"
#include "runtime/tensor_file.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using graph::DataType;
using graph::kNone;

constexpr std::int64_t kMaxElements = std::int64_t{1} << 26U;  // of one input

/// An input, as both sides together use it.
struct Input {
  std::string name;  // base's, which an input keeps when it is renamed
  infer::InputRole role;
  bool is_coarse = false;  // a side takes it in 16 bits
  bool is_whole = false;   // a side takes it as integers
};

/// What the inputs of one sample have in common.
struct Context {
  const SamplePlan& plan;
  Hash key = 0;
  std::int64_t past = 0;  // tokens in the cache
  bool may_pad = true;
};

double integer_at(const Input& input, const Context& context, const Array& shape,
                  std::int64_t index) {
  const std::string& name = input.name;
  const std::int64_t row = shape.dims.empty() ? 1 : shape.dims.back();
  const std::int64_t rows = input.role.table_rows;
  const Hash random = mix(context.key, index) >> 8U;
  if (shape.type == DataType::Bool)
    return static_cast<double>(
        (shape.dims.size() < 2 && row == 1 ? context.plan.number + 1 : random) % 2);
  if (name.contains("position"))
    return static_cast<double>((context.past + (index % row)) % (rows > 0 ? rows : INT32_MAX));
  if (name.contains("len") && shape.dims.size() < 2)
    return static_cast<double>(context.plan.sizes.length);
  if (name == "sr" || name.ends_with("_rate")) return 16'000;
  if (rows > 0) return static_cast<double>(random % rows);
  if (bit_width(shape.type) == 8) return static_cast<double>(random % 256);
  // It may be a number like any other, or an index that we could not follow.
  const bool may_be_negative = context.plan.number == 1 && is_signed(shape.type);
  return static_cast<double>(random % 10) * (may_be_negative && (random & 1024U) != 0 ? -1 : 1);
}

/// The last row is padded: at its end, or with a cache at its start. So each token sees some other.
double mask_at(const Context& context, const Array& shape, std::int64_t index) {
  const std::int64_t elements = infer::product(shape.dims);
  const std::int64_t row = shape.dims.empty() ? 1 : shape.dims.back();
  if (!context.plan.is_padded || !context.may_pad || row < 2) return 1;
  return (context.past > 0 ? index == elements - row : index >= elements - (row / 2)) ? 0 : 1;
}

Array generate(const Input& input, const Context& context, Array shape) {
  if (shape.type == DataType::String) {
    for (std::int64_t index = 0; index < infer::product(shape.dims); ++index) {
      graph::append_string_element(shape.bytes, std::to_string(mix(context.key, index) % 10));
    }
    return shape;
  }
  return make_array(shape.type, shape.dims, [&](std::size_t at) {
    const auto index = static_cast<std::int64_t>(at);
    if (input.role.is_mask) return mask_at(context, shape, index);
    return input.is_whole
               ? integer_at(input, context, shape, index)
               : random_real(context.key, index, input.is_coarse, context.plan.is_positive);
  });
}

Input describe(Sides<const graph::Model*> models, match::PortPair pair) {
  Input input;
  for (const Side side : {Side::Head, Side::Base}) {
    if (pair[side] == kNone) continue;
    const graph::Port& port = models[side]->main().inputs[pair[side]];
    const infer::InputRole role = infer::role_of(*models[side], port);
    const DataType type = models[side]->type_of(port).element;
    input.name = lower_case(models[side]->values[port.value].name);
    input.role.is_mask |= role.is_mask;
    input.role.is_cache |= role.is_cache;
    if (role.table_rows > 0 &&
        (input.role.table_rows == 0 || role.table_rows < input.role.table_rows))
      input.role.table_rows = role.table_rows;
    input.is_coarse |= bit_width(type) == 16;
    input.is_whole |= !is_floating(type);
  }
  return input;
}

/// It takes the number of ones in a mask for a length, so a padded mask means something else to it.
bool counts_tokens(const graph::Model& model) {
  return std::ranges::any_of(
      model.ops, [](const graph::Op& op) { return is_among(op, "ms.GroupQueryAttention"); });
}

}  // namespace

double random_real(std::uint64_t key, std::uint64_t index, bool coarse, bool positive) {
  const Hash bits = mix(key, index) * 0x9e3779b97f4a7c15U;
  const double size = coarse ? static_cast<double>((bits >> 56U) | 1U) * 0x1p-7
                             : static_cast<double>((bits >> 40U) | 1U) * 0x1p-23;
  return positive || (bits & (1U << 31U)) == 0 ? size : -size;
}

graph::DimValues Sample::dims() const {
  graph::DimValues all = sized.shapes.base.assumed;
  all.insert(sized.shapes.head.assumed.begin(), sized.shapes.head.assumed.end());
  return all;
}

Samples::Samples(Sides<const graph::Model*> models, const match::Matching& matching,
                 const graph::DimSettings& dims, const Settings& settings)
    : models_(models), matching_(matching), dims_(dims), seed_(settings.seed) {
  for (const auto& [name, path] : settings.inputs) tensors_.emplace(name, read_tensor_file(path));
}

std::vector<SamplePlan> Samples::plans(bool is_given) {
  std::vector<SamplePlan> plans{
      {.sizes = {2, 5, 3, 32, true}, .is_padded = true},
      {.sizes = {3, 11, 7, 64, true}, .is_positive = true},
      {.sizes = {1, 1, 1, 1}},
      // Some ops take several new tokens beside a cache only in a batch of one.
      {.sizes = {1, 7, 4, 32}, .is_padded = true, .is_spare = true},
      {.sizes = {2, 1, 6, 32}, .is_spare = true},
      {.sizes = {3, 6, 0, 64}, .is_positive = true, .is_spare = true},
      {.sizes = {1, 64, 0, 224}, .is_spare = true},
      {.sizes = {1, 512, 0, 256}, .is_spare = true},
  };
  for (unsigned number = 0; SamplePlan& plan : plans) {
    plan.is_given = is_given;
    plan.number = number++;
  }
  return plans;
}

const Array* Samples::tensor_for(match::PortPair input) const {
  for (const Side side : {Side::Head, Side::Base}) {
    if (input[side] == kNone) continue;
    const graph::Model& model = *models_[side];
    const auto found =
        tensors_.find(std::string(model.values[model.main().inputs[input[side]].value].name));
    if (found != tensors_.end()) return &found->second;
  }
  return nullptr;
}

std::vector<std::string> Samples::unused_tensors() const {
  std::vector<std::string> names;
  for (const auto& [name, array] : tensors_) {
    const auto tensor_of = [&](match::PortPair input) { return tensor_for(input); };
    if (!std::ranges::contains(matching_.model_ports().inputs, &array, tensor_of))
      names.push_back(name);
  }
  return names;
}

Sample Samples::make(const SamplePlan& plan) const {
  const auto& pairs = matching_.model_ports().inputs;
  const auto given = [&](match::PortPair input) {
    return plan.is_given ? tensor_for(input) : nullptr;
  };
  graph::DimSettings dims{plan.is_given ? dims_.sizes : graph::DimValues(), dims_.formulas};
  for (const match::PortPair pair : pairs) {
    for (const Side side : kSides) {
      if (pair[side] == kNone || given(pair) == nullptr) continue;
      const graph::Port& port = models_[side]->main().inputs[pair[side]];
      const auto shape = models_[side]->type_of(port).shape.value_or(std::vector<graph::Dim>());
      for (std::size_t axis = 0; axis < shape.size() && shape.size() == given(pair)->dims.size();
           ++axis) {
        if (!shape[axis].size)
          dims.override_with({{{dim_name(shape[axis], models_[side]->values[port.value].name, axis),
                                given(pair)->dims[axis]}}});
      }
    }
  }
  Sample sample{.plan = plan,
                .sized = infer::choose_sizes(models_, &matching_, dims, plan.sizes),
                .is_all_given = true};

  const auto fact_of = [&](Side side, match::PortPair pair) {
    return sample.sized.shapes[side].runs.back().inputs[pair[side]];
  };
  std::vector<Input> inputs;
  Context context{.plan = plan,
                  .may_pad = counts_tokens(*models_.base) == counts_tokens(*models_.head)};
  for (const match::PortPair pair : pairs) {
    inputs.push_back(describe(models_, pair));
    const infer::Fact* fact = fact_of(pair.base == kNone ? Side::Head : Side::Base, pair);
    if (inputs.back().role.is_cache && fact->dims && fact->dims->size() == 4)
      context.past = (*fact->dims)[2];
  }

  for (const auto& [pair, input] : std::views::zip(pairs, inputs)) {
    context.key = mix(seed_, hash_bytes(input.name), plan.number);
    const auto has_default = [&](Side side) {
      return pair[side] == kNone ||
             models_[side]->values[models_[side]->main().inputs[pair[side]].value].tensor != kNone;
    };
    if (given(pair) == nullptr && std::ranges::all_of(kSides, has_default)) continue;
    sample.is_all_given &= given(pair) != nullptr;

    Sides<const Array*> made;
    for (const Side side : kSides) {
      if (pair[side] == kNone) continue;
      const graph::Port& port = models_[side]->main().inputs[pair[side]];
      const graph::Type type = models_[side]->type_of(port);
      const infer::Fact& fact = *fact_of(side, pair);
      const bool makeable = type.containers.empty() && fact.dims &&
                            infer::product(*fact.dims) <= kMaxElements &&
                            (can_hold_numbers(type.element) || type.element == DataType::String);
      if (given(pair) == nullptr && !makeable) {
        throw NoInput(fmt::format("cannot make up input {} of type {}",
                                  models_[side]->values[port.value].name, to_string(type)));
      }
      made[side] =
          &(sample.feeds[side][port.value] =
                given(pair) != nullptr ? converted(*given(pair), type.element)
                                       : generate(input, context, {type.element, *fact.dims}));
    }
    if (match::on_both_sides(pair) && made.base->dims != made.head->dims)
      sample.misfit = models_.head->values[models_.head->main().inputs[pair.head].value].name;
  }
  return sample;
}

}  // namespace archdiff::runtime
