#include "graph/op_traits.h"

#include <algorithm>

namespace archdiff::graph {
namespace {

using enum Trait;

struct Row {
  std::string_view ops;  // each stands in one row only
  OpTraits traits;
};

/// An op whose inputs are one quantized tensor, and the parameters of its result.
constexpr OpTraits unary_quantized(std::string_view stands_for) {
  return {.traits = {Quantized},
          .stands_for = stands_for,
          .operands = {{{0, 1, 2}}},
          .result = {kNoSlot, 3, 4}};
}

constexpr OpTraits binary_quantized(std::string_view stands_for) {
  return {.traits = {Quantized},
          .stands_for = stands_for,
          .operands = {{{0, 1, 2}, {3, 4, 5}}},
          .result = {kNoSlot, 6, 7}};
}

constexpr std::string_view kProducts = "MatMul Gemm";

// clang-format off
constexpr auto kRows = std::to_array<Row>({
    {"Cast CastLike Expand Flatten Identity Reshape Slice Split Squeeze Transpose Unsqueeze",
     {{KeepsValues, Plumbing}}},
    {"Concat", {{KeepsValues, Plumbing, TakesList}}},
    {"Tile Where", {{KeepsValues}}},
    {"ConstantOfShape", {{Plumbing}}},
    {"Shape", {{Plumbing, ReadsShape}}},
    {"Size", {{ReadsShape}}},
    {"Abs Cos Erf Exp HardSigmoid Relu Sigmoid Sin Softmax Softplus Tanh", {{Bounded}}},
    {"Clip", {{Bounded, Clamps}}},
    {"Greater GreaterOrEqual Less LessOrEqual ThresholdedRelu", {{Clamps}}},
    {"Max Min", {{Clamps, TakesList}}},
    {"Attention ms.GroupQueryAttention ms.MultiHeadAttention", {{Attention, Fused}}},
    {"RotaryEmbedding ms.DecoderMaskedMultiHeadAttention ms.PackedMultiHeadAttention "
     "ms.PagedAttention ms.RotaryEmbedding", {{Fused}}},
    {"ms.MoE", {{Experts, Fused}}},
    {"ms.Attention", {{Attention, Fused}, {1, 2}}},
    {"Gather", {{Lookup, Plumbing}}},
    {"GatherElements", {{Lookup}}},
    {"Add Div Mul Neg Sub", {{Arithmetic}}},
    {"Einsum Mean SequenceConstruct Sum", {{TakesList}}},
    {"If", {{ControlFlow}}},
    {"Loop Scan", {{ControlFlow, TakesList}}},
    {"Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
     {{Random}}},
    {"AveragePool Col2Im LpPool MaxPool MaxUnpool", {{Pool}}},
    {"ml.LinearClassifier ml.LinearRegressor ml.SVMClassifier ml.SVMRegressor ml.Scaler "
     "ms.EPContext", {{AttributeParameters}}},
    {"TfIdfVectorizer ml.CategoryMapper ml.DictVectorizer ml.Imputer ml.LabelEncoder "
     "ml.OneHotEncoder ml.TreeEnsemble ml.TreeEnsembleClassifier ml.TreeEnsembleRegressor",
     {{AttributeParameters, Table}}},

    {"MatMul", {{Product}}},
    {"Gemm", {{Product}, {1, 2}}},
    {"Conv ConvTranspose", {{Convolution}, {1, 2}}},
    {"DeformConv", {{Convolution}, {1, 3}}},
    {"PRelu ms.BiasGelu ms.BiasSplitGelu ms.FastGelu", {.learned = {1}}},
    {"RMSNormalization SimplifiedLayerNormalization ms.GatedRMSNorm", {{Fused}, {1}}},
    {"InstanceNormalization ms.FusedConv ms.FusedGemm ms.NhwcConv", {.learned = {1, 2}}},
    {"GroupNormalization LayerNormalization ms.GroupNorm", {{Fused}, {1, 2}}},
    {"ms.SkipGroupNorm", {{Fused}, {1, 2, 4}}},
    {"BatchNormalization", {.learned = {1, 2, 3, 4}}},
    {"GRU RNN", {.learned = {1, 2, 3}}},
    {"LSTM", {.learned = {1, 2, 3, 7}}},
    {"ms.EmbedLayerNormalization", {{Fused}, {2, 3, 4, 5, 6}}},
    {"ms.SkipLayerNormalization", {{Fused}, {2, 3, 4}}},
    {"ms.SkipSimplifiedLayerNormalization", {{Fused}, {2, 3}}},

    {"QuantizeLinear ms.QuantizeLinear", {.traits = {Quantized}, .result = {kNoSlot, 1, 2}}},
    {"DequantizeLinear ms.DequantizeLinear", {.traits = {Quantized}, .operands = {{{0, 1, 2}}}}},
    {"DynamicQuantizeLinear", {{Quantized}}},
    {"MatMulInteger ms.MatMulInteger16",
     {{Quantized}, {}, kProducts, {{{0, kNoSlot, 2}, {1, kNoSlot, 3}}}}},
    {"ConvInteger", {{Convolution, Quantized}, {1}, "Conv", {{{0, kNoSlot, 2}, {1, kNoSlot, 3}}}}},
    {"QLinearConv ms.QLinearConv",
     {{Convolution, Quantized}, {3, 8}, "Conv", {{{0, 1, 2}, {3, 4, 5}}}, 8, {kNoSlot, 6, 7}}},
    {"ms.QGemm", {{Quantized}, {}, kProducts, {{{0, 1, 2}, {3, 4, 5}}}, 6, {kNoSlot, 7, 8}}},
    {"QLinearMatMul", binary_quantized(kProducts)},
    {"ms.QLinearAdd", binary_quantized("Add")},
    {"ms.QLinearMul", binary_quantized("Mul")},
    {"ms.QLinearAveragePool", unary_quantized("AveragePool")},
    {"ms.QLinearGlobalAveragePool", unary_quantized("GlobalAveragePool")},
    {"ms.QLinearLeakyRelu", unary_quantized("LeakyRelu")},
    {"ms.QLinearReduceMean", unary_quantized("ReduceMean")},
    {"ms.QLinearSigmoid", unary_quantized("Sigmoid")},
    {"ms.QLinearSoftmax", unary_quantized("Softmax")},
    {"ms.QLinearConcat", {.traits = {Quantized}, .stands_for = "Concat", .result = {kNoSlot, 0, 1}}},
    {"ms.QLinearWhere",
     {{Quantized}, {}, "Where", {{{1, 2, 3}, {4, 5, 6}}}, kNoSlot, {kNoSlot, 7, 8}}},
    {"ms.DynamicQuantizeMatMul", {{Quantized}, {}, kProducts, {{{1, 2, 3}}}}},
    {"ms.MatMulIntegerToFloat", {{Quantized}, {}, kProducts, {{{0, 2, 4}, {1, 3, 5}}}}},
    {"ms.DynamicQuantizeLSTM", {{Quantized}, {}, "LSTM", {{{1, 8, 9}, {2, 10, 11}}}}},
    {"ms.QAttention", {{Quantized}, {}, "ms.Attention", {{{0, 3, 6}, {1, 4, 7}}}}},
    {"ms.QEmbedLayerNormalization",
     {{Quantized}, {}, "ms.EmbedLayerNormalization",
      {{{2, 8, 13}, {3, 9, 14}, {4, 10, 15}, {5, 11, 16}, {6, 12, 17}}}}},
    {"ms.MatMulBnb4 ms.MatMulNBits",
     {.traits = {Quantized}, .stands_for = kProducts, .operands = {{{1, 2, 3}}}, .bits = "bits"}},
    {"ms.GatherBlockQuantized",
     {.traits = {Lookup, Quantized}, .stands_for = "Gather", .operands = {{{0, 2, 3}}},
      .bits = "bits"}},
    {"ms.QMoE", {.traits = {Experts, Fused, Quantized}, .stands_for = "ms.MoE",
      .operands = {{{2, 3, 11}, {5, 6, 12}, {8, 9, 13}}}, .bits = "expert_weight_bits"}},
});
// clang-format on

constexpr OpTraits kNoTraits;

}  // namespace

const OpTraits& find_traits(const Op& op) {
  const auto* row =
      std::ranges::find_if(kRows, [&](const Row& each) { return is_among(op, each.ops); });
  return row == kRows.end() ? kNoTraits : row->traits;
}

}  // namespace archdiff::graph
