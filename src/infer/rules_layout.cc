#include <array>
#include <cmath>

#include "infer/rule.h"

// Ops that read a shape, or give the same elements another one.
namespace archdiff::infer {
namespace {

using enum graph::DataType;

std::span<const std::int64_t> shape_part(const Call& call) {
  const Dims& dims = call.dims(0);
  const std::int64_t rank = std::ssize(dims);
  const auto bound = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = bound(call.integer("start", 0));
  return {dims.begin() + start, dims.begin() + std::max(start, bound(call.integer("end", rank)))};
}

Dims shape_dims(const Call& call, std::size_t /*output*/) {
  return {std::ssize(shape_part(call))};
}

Folded shape_values(const Call& call, const Fact& /*result*/, std::size_t /*output*/) {
  Values values;
  for (const std::int64_t size : shape_part(call)) values.push_back(static_cast<double>(size));
  return values;
}

Folded size_values(const Call& call, const Fact& /*result*/, std::size_t /*output*/) {
  return Values{static_cast<double>(product(call.dims(0)))};
}

Dims reshape(const Call& call, std::size_t /*output*/) {
  require(call.has(0));
  Dims dims = call.list("shape", 1);
  if (call.integer("allowzero", 0) == 0) {
    for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] == 0) dims[axis] = call.dim(0, axis);
    }
  }
  if (const auto open = std::ranges::find(dims, -1); open != dims.end()) {
    *open = 1;
    *open = divided(product(call.dims(0)), product(dims));
  }
  expect(!call.inputs[0]->has_shape() || product(dims) == product(call.dims(0)));
  return dims;
}

Dims flatten(const Call& call, std::size_t /*output*/) {
  const std::span dims = call.dims(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::size_t cut = axis == std::ssize(dims) ? dims.size() : position(axis, dims.size());
  return {product(dims.first(cut)), product(dims.subspan(cut))};
}

Dims squeeze(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const Dims axes = call.list("axes", 1);
  for (const std::int64_t axis : axes) {
    expect_equal(call.dim(0, axis), 1);
    dims[position(axis, dims.size())] = -1;
  }
  std::erase(dims, axes.empty() ? 1 : -1);
  return dims;
}

Dims unsqueeze(const Call& call, std::size_t /*output*/) {
  const Dims axes = call.list("axes", 1);
  Dims dims(call.dims(0).size() + axes.size(), -1);
  for (const std::int64_t axis : axes) dims[position(axis, dims.size())] = 1;
  std::int64_t next = 0;
  for (std::int64_t& size : dims) {
    if (size == -1) size = call.dim(0, next++);
  }
  return dims;
}

Dims permuted(const Call& call, const Dims& list) {
  const auto order = call.ints("perm");
  if (order.empty()) return {list.rbegin(), list.rend()};
  expect(order.size() == list.size());
  Dims result(list.size());
  std::ranges::transform(order, result.begin(), [&](std::int64_t axis) { return at(list, axis); });
  return result;
}

Dims transpose(const Call& call, std::size_t /*output*/) {
  return permuted(call, call.dims(0));
}

Folded transpose_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  if (!call.has_values(0)) return std::nullopt;
  return strided(call.values(0), *result.dims, permuted(call, strides_of(call.dims(0))));
}

Dims expand(const Call& call, std::size_t /*output*/) {
  Dims dims = call.integers(1);
  broadcast_into(dims, call.dims(0));
  return dims;
}

Folded expand_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  return call.has_values(0) ? Folded(broadcast_values(call, 0, *result.dims)) : std::nullopt;
}

Dims tile(const Call& call, std::size_t /*output*/) {
  Dims dims = call.integers(1);
  require(dims.size() == call.dims(0).size() && call.inputs.size() == 2);
  std::ranges::transform(dims, call.dims(0), dims.begin(), times);
  return dims;
}

Dims concat(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const std::size_t axis = position(call.integer("axis", 1), dims.size());
  for (std::size_t input = 1; input < call.inputs.size(); ++input) {
    require(product(call.dims(input)) > 0 || call.dims(input).size() == dims.size());
    expect(call.dims(input).size() == dims.size());
    for (std::size_t other = 0;
         other < dims.size() && product(call.dims(input)) > 0 && product(dims) > 0; ++other) {
      if (other != axis) expect_equal(dims[other], call.dims(input)[other], other);
    }
    dims[axis] = plus(dims[axis], call.dims(input)[axis]);
  }
  return dims;
}

/// The result's scale and zero point come first, and each tensor is followed by its own.
Dims quantized_concat(const Call& call, std::size_t output) {
  std::vector<const Fact*> tensors;
  for (std::size_t input = 2; input < call.inputs.size(); input += 3)
    tensors.push_back(call.inputs[input]);
  return concat({call.model, call.node, call.bindings, tensors}, output);
}

Folded concat_values(const Call& call, const Fact& result, std::size_t /*output*/) {
  const std::span dims = *result.dims;
  const std::int64_t rows = product(dims.first(position(call.integer("axis", 1), dims.size())));
  Values values;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Fact* input : call.inputs) {
      if (!input->values) return std::nullopt;
      const std::int64_t width = std::ssize(*input->values) / rows;
      const auto start = input->values->begin() + (row * width);
      values.insert(values.end(), start, start + width);
    }
  }
  return values;
}

/// The positions of `axes` in a tensor of `rank`; all of them if it is empty.
std::vector<std::size_t> positions(std::span<const std::int64_t> axes, std::size_t rank) {
  require(axes.size() <= rank);
  std::vector<std::size_t> result;
  for (const std::int64_t axis : axes) result.push_back(position(axis, rank));
  while (axes.empty() && result.size() < rank) result.push_back(result.size());
  return result;
}

Dims pad(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const Dims pads = call.list("pads", 1);
  const auto axes = positions(call.list("axes", 3), dims.size());
  require(pads.size() == 2 * axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    dims[axes[i]] = plus(dims[axes[i]], plus(pads[i], pads[i + axes.size()]));
  }
  return dims;
}

Values resize_scales(const Call& call) {
  if (const graph::Attribute* scales = call.attribute("scales")) {
    require(scales->floats().size() <= kMaxRank);
    return {scales->floats().begin(), scales->floats().end()};
  }
  return call.values(call.inputs.size() == 2 ? 1 : 2);
}

Dims resize(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  const auto axes = positions(call.ints("axes"), dims.size());
  const bool by_size = call.has(3);
  const Values targets = by_size ? call.values(3) : resize_scales(call);
  require(targets.size() == axes.size() && !axes.empty());
  // In float32, as ONNX Runtime has it: 10 times 0.7f is 7, though the exact product is less.
  const auto size = [&](std::size_t i) { return static_cast<float>(call.dims(0)[axes[i]]); };
  const auto target = [&](std::size_t i) { return to_float(targets[i]); };

  const std::string_view policy = call.text("keep_aspect_ratio_policy");
  std::optional<float> common;
  for (std::size_t i = 0; by_size && policy.starts_with("not_") && i < axes.size(); ++i) {
    require(size(i) > 0);
    const float scale = target(i) / size(i);
    if (!common || (scale < *common) == (policy == "not_larger")) common = scale;
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(std::isfinite(targets[i]));
    dims[axes[i]] = to_integer(common    ? std::round(size(i) * *common)
                               : by_size ? targets[i]
                                         : std::floor(size(i) * target(i)));
  }
  return dims;
}

Dims depth_to_space(const Call& call, std::size_t /*output*/) {
  const std::int64_t block = call.integer("blocksize", 0);
  return {call.dim(0, 0), divided(call.dim(0, 1), times(block, block)),
          times(call.dim(0, 2), block), times(call.dim(0, 3), block)};
}

Dims space_to_depth(const Call& call, std::size_t /*output*/) {
  const std::int64_t block = call.integer("blocksize", 0);
  return {call.dim(0, 0), times(call.dim(0, 1), times(block, block)),
          divided(call.dim(0, 2), block), divided(call.dim(0, 3), block)};
}

constexpr auto kLayoutRules = std::to_array<Rule>({
    {"Shape", always<Int64>, shape_dims, 1, shape_values},
    {"Size", always<Int64>, scalar, 1, size_values},
    {"Reshape", like<0>, reshape, 0, same_values},
    {"Flatten", like<0>, flatten, 1, same_values},
    {"Squeeze", like<0>, squeeze, 1, same_values},
    {"Unsqueeze", like<0>, unsqueeze, 1, same_values},
    {"Transpose", like<0>, transpose, 1, transpose_values},
    {"Expand", like<0>, expand, 2, expand_values},
    {"Tile", like<0>, tile, 2},
    {"Concat", shared, concat, Rule::kAll, concat_values},
    {"ms.QLinearConcat", like<1>, quantized_concat, Rule::kAll},
    {"Pad", like<0>, pad},
    {"Resize Upsample", like<0>, resize},
    {"DepthToSpace", like<0>, depth_to_space},
    {"SpaceToDepth", like<0>, space_to_depth},
});

}  // namespace

std::span<const Rule> layout_rules() {
  return kLayoutRules;
}

}  // namespace archdiff::infer
