#include <array>

#include "graph/attribute_values.h"
#include "infer/einsum.h"
#include "infer/rule.h"

// Matrix products, convolutions, pools, normalizations, recurrent layers and trees.
namespace archdiff::infer {
namespace {

using enum graph::DataType;

Dims product_dims(std::span<const std::int64_t> left, std::span<const std::int64_t> right) {
  expect_equal(at(left, -1), at(right, right.size() == 1 ? -1 : -2));
  const auto batch = [](auto dims) {
    return dims.first(std::max<std::size_t>(dims.size(), 2) - 2);
  };
  Dims dims;
  dims.reserve(std::max(left.size(), right.size()));
  broadcast_into(dims, batch(left));
  broadcast_into(dims, batch(right));
  if (left.size() > 1) dims.push_back(at(left, -2));
  if (right.size() > 1) dims.push_back(right.back());
  return dims;
}

template <std::size_t Right = 1>
Dims matmul(const Call& call, std::size_t /*output*/) {
  return product_dims(call.dims(0), call.dims(Right));
}

template <std::size_t Right = 1>
Dims gemm(const Call& call, std::size_t /*output*/) {
  const auto operand = [&](std::size_t input, std::string_view turn, std::string_view turn_batch) {
    Dims dims = call.dims(input);
    if (dims.size() < 2) return dims;
    if (call.integer(turn_batch, 0) != 0)
      std::rotate(dims.begin(), dims.begin() + 1, dims.end() - 1);
    if (call.integer(turn, 0) != 0) std::swap(dims.back(), dims[dims.size() - 2]);
    return dims;
  };
  return product_dims(operand(0, "transA", "transBatchA"), operand(Right, "transB", "transBatchB"));
}

Dims packed_matmul(const Call& call, std::size_t /*output*/) {
  std::array weight{call.integer("K", -1), call.integer("N", -1)};
  if (call.integer("transB", 1) == 0) std::ranges::reverse(weight);
  return product_dims(call.dims(0), weight);
}

Element quantized_gemm(const Call& call, std::size_t /*output*/) {
  return call.has(8) ? call.element(8) : Element{Float, true};
}

Dims einsum(const Call& call, std::size_t /*output*/) {
  const Einsum equation = parse_einsum(call);
  return equation.dims_of(equation.result);
}

/// How a window slides along one spatial axis.
struct Slide {
  std::int64_t stride = 1;
  std::int64_t extent = 1;  // of the dilated kernel
  std::int64_t pad_begin = 0;
  std::int64_t padding = 0;  // at both ends
  bool same = false;         // padded so that only the stride changes the size
};

std::int64_t listed(const Call& call, std::string_view name, std::int64_t axis,
                    std::int64_t fallback) {
  const auto list = call.ints(name);
  return list.empty() ? fallback : at(list, axis);
}

Slide slide_of(const Call& call, std::span<const std::int64_t> kernel, std::int64_t axis) {
  const std::int64_t begin = listed(call, "pads", axis, 0);
  return {.stride = listed(call, "strides", axis, 1),
          .extent = plus(times(minus(kernel[axis], 1), listed(call, "dilations", axis, 1)), 1),
          .pad_begin = begin,
          .padding = plus(begin, listed(call, "pads", axis + std::ssize(kernel), 0)),
          .same = call.text("auto_pad").starts_with("SAME")};
}

std::int64_t windows(const Call& call, std::int64_t size, const Slide& slide) {
  if (slide.same) return divided_up(size, slide.stride);
  const std::int64_t room = minus(plus(size, slide.padding), slide.extent);
  if (call.integer("ceil_mode", 0) == 0) {
    expect(room >= 0);
    return plus(divided(room, slide.stride), 1);
  }
  const std::int64_t steps = divided_up(std::max<std::int64_t>(room, 0), slide.stride);
  const bool starts_in_padding = times(steps, slide.stride) >= plus(size, slide.pad_begin);
  return plus(steps, starts_in_padding ? 0 : 1);
}

bool has_channels_last(const Call& call) {
  return call.integer("channels_last", 0) != 0 || call.model.ops[call.node.op].type == "NhwcConv";
}

Dims slid(const Call& call, std::span<const std::int64_t> kernel,
          std::optional<std::int64_t> channels) {
  Dims dims = call.dims(0);
  require(dims.size() == kernel.size() + 2);
  const bool channels_last = has_channels_last(call);
  if (channels) (channels_last ? dims.back() : dims[1]) = *channels;
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    std::int64_t& size = dims[axis + (channels_last ? 1 : 2)];
    size = windows(call, size, slide_of(call, kernel, axis));
  }
  return dims;
}

std::span<const std::int64_t> kernel_of(const Dims& weight) {
  require(weight.size() > 2);
  return std::span(weight).subspan(2);
}

template <std::size_t Weight = 1>
Dims conv(const Call& call, std::size_t /*output*/) {
  const std::int64_t channels = call.dim(0, has_channels_last(call) ? -1 : 1);
  expect_equal(channels, times(call.dim(Weight, 1), call.integer("group", 1)));
  return slid(call, kernel_of(call.dims(Weight)), call.dim(Weight, 0));
}

/// Its weight has the channels last too.
Dims nhwc_conv(const Call& call, std::size_t /*output*/) {
  const Dims& weight = call.dims(1);
  require(weight.size() > 2);
  return slid(call, std::span(weight).subspan(1, weight.size() - 2), weight.front());
}

Dims conv_transpose(const Call& call, std::size_t /*output*/) {
  const auto kernel = kernel_of(call.dims(1));
  Dims dims{call.dim(0, 0), times(call.dim(1, 1), call.integer("group", 1))};
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    const Slide slide = slide_of(call, kernel, axis);
    const std::int64_t size = call.dim(0, axis + 2);
    const std::int64_t reach = plus(times(size - 1, slide.stride), slide.extent);
    const std::int64_t padded =
        minus(plus(reach, listed(call, "output_padding", axis, 0)), slide.padding);
    dims.push_back(listed(call, "output_shape", axis - std::ssize(kernel),
                          slide.same ? times(size, slide.stride) : padded));
  }
  return dims;
}

Dims pool(const Call& call, std::size_t /*output*/) {
  return slid(call, call.ints("kernel_shape"), std::nullopt);
}

Dims global_pool(const Call& call, std::size_t /*output*/) {
  Dims dims(call.dims(0).size(), 1);
  for (const std::int64_t kept : {0, has_channels_last(call) ? -1 : 1}) {
    dims[position(kept, dims.size())] = call.dim(0, kept);
  }
  return dims;
}

Dims causal_conv(const Call& call, std::size_t output) {
  if (output == 0) return call.dims(0);
  return {call.dim(0, 0), call.dim(0, 1), call.dim(1, -1) - 1};
}

Element stashed(const Call& call, std::size_t /*output*/) {
  return named_element(call, "stash_type", {Float, true});
}

Dims statistics(const Call& call, std::size_t /*output*/) {
  Dims dims = call.dims(0);
  std::ranges::fill(std::span(dims).subspan(position(call.integer("axis", -1), dims.size())), 1);
  return dims;
}

/// The outputs are the result, its mean, its deviation, and the sum that was normalized.
Element skip_norm_element(const Call& call, std::size_t output) {
  return output % 3 == 0 ? call.element(0) : stashed(call, output);
}

Dims skip_norm(const Call& call, std::size_t output) {
  return output % 3 == 0 ? call.dims(0) : statistics(call, output);
}

template <std::size_t Real>
Element embed_norm_element(const Call& call, std::size_t output) {
  return output == 1 ? Element{Int32, true} : call.element(Real);
}

Dims embed_norm(const Call& call, std::size_t output) {
  if (output == 1) return {call.dim(0, 0)};
  return {call.dim(0, 0), call.dim(0, 1), call.dim(2, 1)};
}

Dims recurrent(const Call& call, std::size_t output) {
  const std::int64_t directions = call.dim(1, 0);
  const std::int64_t hidden = call.integer("hidden_size", call.dim(2, -1));
  const std::int64_t first = call.dim(0, 0);
  const std::int64_t second = call.dim(0, 1);
  if (call.integer("layout", 0) != 0) {
    return output == 0 ? Dims{first, second, directions, hidden} : Dims{first, directions, hidden};
  }
  return output == 0 ? Dims{first, directions, second, hidden} : Dims{directions, second, hidden};
}

/// A vector is one row. libonnx would need a copy of all the trees to tell this.
std::int64_t rows_of(const Call& call) {
  return call.dims(0).size() == 1 ? 1 : call.dim(0, 0);
}

Dims tree_targets(const Call& call, std::size_t /*output*/) {
  return {rows_of(call), call.integer("n_targets", -1)};
}

Element tree_class_element(const Call& call, std::size_t output) {
  return {output > 0 ? Float : call.ints("classlabels_int64s").empty() ? String : Int64, true};
}

Dims tree_classes(const Call& call, std::size_t output) {
  if (output == 0) return {rows_of(call)};
  const graph::Attribute* labels = call.attribute(
      call.ints("classlabels_int64s").empty() ? "classlabels_strings" : "classlabels_int64s");
  require(labels != nullptr);
  return {rows_of(call), static_cast<std::int64_t>(length_of(*labels))};
}

constexpr auto kNetworkRules = std::to_array<Rule>({
    {"MatMul", shared, matmul, 2},
    {"MatMulInteger ms.MatMulInteger16", always<Int32>, matmul, 2},
    {"QLinearMatMul", like<7>, matmul<3>, 4},
    {"ms.DynamicQuantizeMatMul", like<0>, matmul, 2},
    {"ms.MatMulIntegerToFloat", like<2>, matmul, 2},
    {"ms.MatMulBnb4 ms.MatMulNBits", like<0>, packed_matmul},
    {"Gemm ms.FusedGemm ms.FusedMatMul ms.GemmFastGelu ms.TransposeMatMul", shared, gemm, 2},
    {"ms.QGemm", quantized_gemm, gemm<3>, 4},
    {"Einsum", shared, einsum, Rule::kAll},

    {"Conv DeformConv ms.FusedConv", shared, conv, 2},
    {"ms.NhwcConv", shared, nhwc_conv, 2},
    {"ConvInteger", always<Int32>, conv, 2},
    {"QLinearConv ms.QLinearConv", like<7>, conv<3>, 4},
    {"ConvTranspose", shared, conv_transpose, 2},
    {"CausalConvWithState ms.CausalConvWithState", like<0>, causal_conv, 2},
    {"AveragePool LpPool MaxPool ms.QLinearAveragePool", then<like<0>, always<Int64>>, pool},
    {"GlobalAveragePool GlobalLpPool GlobalMaxPool ms.QLinearGlobalAveragePool", like<0>,
     global_pool},

    {"GroupNormalization InstanceNormalization LRN LpNormalization MeanVarianceNormalization "
     "ms.GatedRMSNorm ms.GroupNorm ms.SkipGroupNorm",
     like<0>, same_dims},
    {"BatchNormalization", then<like<0>, like<3>>, then<same_dims<0>, same_dims<3>>},
    {"LayerNormalization", then<like<0>, stashed>, then<same_dims<0>, statistics>},
    {"RMSNormalization SimplifiedLayerNormalization", then<shared<0, 2>, stashed>,
     then<same_dims<0>, statistics>},
    {"ms.SkipLayerNormalization ms.SkipSimplifiedLayerNormalization", skip_norm_element, skip_norm},
    {"ms.EmbedLayerNormalization", embed_norm_element<2>, embed_norm},
    {"ms.QEmbedLayerNormalization", embed_norm_element<8>, embed_norm},

    {"GRU LSTM RNN ms.DynamicQuantizeLSTM", like<0>, recurrent, 3},

    {"ml.TreeEnsemble", like<0>, tree_targets},
    {"ml.TreeEnsembleRegressor", always<Float>, tree_targets},
    {"ml.TreeEnsembleClassifier", tree_class_element, tree_classes},
});

}  // namespace

std::span<const Rule> network_rules() {
  return kNetworkRules;
}

}  // namespace archdiff::infer
