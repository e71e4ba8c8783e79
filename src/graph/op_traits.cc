#include "graph/op_traits.h"

#include <map>
#include <ranges>

namespace archdiff::graph {
namespace {

using enum Trait;

struct Row {
  std::string_view ops;  // one may stand in several rows, which add up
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
    {"Cast CastLike Concat Expand Flatten Identity Reshape Slice Split Squeeze Transpose Unsqueeze",
     {{KeepsValues, Plumbing}}},
    {"Tile Where", {{KeepsValues}}},
    {"ConstantOfShape Gather Shape", {{Plumbing}}},
    {"DepthToSpace Expand Flatten Gather GatherElements GatherND Identity MaxPool Pad ReduceMax "
     "ReduceMin Reshape Resize Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze",
     {{Picks}}},
    {"ArgMax ArgMin Hardmax NonMaxSuppression NonZero TopK", {{Chooses}}},
    {"NonZero", {{SkipsZeros}}},
    {"Cast CastLike", {{Converts}}},
    {"Identity", {{Copies}}},
    {"Concat", {{Joins}}},
    {"Pad", {{Pads}}},
    {"Split", {{Splits}}},
    {"Flatten Reshape Squeeze Unsqueeze", {{Reshapes}}},
    {"Transpose", {{Transposes}}},
    {"Constant", {{Literal}}},
    {"ConstantOfShape", {{Fills}}},
    {"Shape Size", {.traits = {ReadsShape}, .unread = {0}}},
    {"EyeLike RandomNormalLike RandomUniformLike", {.unread = {0}}},
    {"CastLike", {.unread = {1}}},
    {"Gather GatherElements ms.GatherBlockQuantized", {.traits = {Lookup}, .tables = {kNoSlot, 0}}},
    {"ms.EmbedLayerNormalization", {.tables = {2, 3}}},
    {"Concat Einsum Loop Max Mean Min Scan SequenceConstruct Sum", {{TakesList}}},

    {"Add Div Mul Neg Sub", {{Arithmetic}}},
    {"Add Sub", {{Offsets}}},
    {"Div Mul", {{Scales}}},
    {"Pow Reciprocal Sqrt", {{Powers}}},
    {"Add And BitwiseAnd BitwiseOr BitwiseXor Equal Max Mean Min Mul Or Sum Xor", {{Commutes}}},
    {"Abs Clip Cos Erf Exp HardSigmoid Relu Sigmoid Sin Softmax Softplus Tanh", {{Bounded}}},
    {"Clip", {{Clips}}},
    {"Relu", {{Rectifies}}},
    {"LogSoftmax Softmax", {{Softmax}}},
    {"Abs Add Concat CumSum Div Einsum Exp Expand Flatten Gather Gemm Identity LayerNormalization "
     "Log LogSoftmax MatMul Max Min Mul Neg Pow Reciprocal ReduceMax ReduceMean ReduceMin ReduceSum "
     "Relu Reshape Sigmoid Sin Slice Softmax Sqrt Squeeze Sub Sum Tanh Transpose Unsqueeze Where",
     {{Float64}}},

    {"Clip Max Min", {.decides = DecisionKind::Bounds}},
    {"If", {.decides = DecisionKind::Branches}},
    {"Greater GreaterOrEqual Less LessOrEqual ThresholdedRelu", {.decides = DecisionKind::Compares}},
    {"Trilu", {.decides = DecisionKind::Diagonal}},
    {"Div Mod", {.decides = DecisionKind::Divides}},
    {"Equal", {.decides = DecisionKind::Equals}},
    {"Gather GatherElements", {.decides = DecisionKind::Indexes}},
    {"Cast CastLike", {.decides = DecisionKind::Narrows}},
    {"Exp", {.decides = DecisionKind::Overflows}},
    {"Round", {.decides = DecisionKind::Rounds}},
    {"Slice", {.decides = DecisionKind::Slices}},
    {"NonMaxSuppression", {.decides = DecisionKind::Suppresses}},
    {"TopK", {.decides = DecisionKind::Takes}},
    {"ms.GroupQueryAttention", {.decides = DecisionKind::Window, .window = "local_window_size",
      .last_position = 5, .longest_row = 6}},
    {"GRU LSTM RNN", {.row_lengths = 4}},
    {"ms.MatMulNBits", {.precision = "accuracy_level"}},

    {"Resize", {.redefined_in = 11}},
    {"Hardmax LogSoftmax Softmax", {.redefined_in = 13}},
    {"RoiAlign", {.redefined_in = 16}},
    {"DFT", {.redefined_in = 20}},
    {"GroupNormalization", {.redefined_in = 21}},

    {"If", {{Branches, ControlFlow}}},
    {"Loop", {{ControlFlow, Loops}}},
    {"Scan", {{ControlFlow, Scans}}},
    {"Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
     {{Random}}},
    {"Dropout", {.drop_ratio = 1}},
    {"ms.BiasDropout", {.drop_ratio = 3}},

    {"Attention ms.GroupQueryAttention ms.MultiHeadAttention", {{Attention, Fused}}},
    {"RotaryEmbedding ms.DecoderMaskedMultiHeadAttention ms.PackedMultiHeadAttention "
     "ms.PagedAttention ms.RotaryEmbedding", {{Fused}}},
    {"ms.MoE", {{Experts, Fused}}},
    {"ms.Attention", {{Attention, Fused}, {1, 2}}},
    {"AveragePool Col2Im LpPool MaxPool MaxUnpool", {{Pool}}},
    {"ms.EPContext", {{AttributeParameters, Compiled}}},
    {"ml.LinearClassifier ml.LinearRegressor ml.SVMClassifier ml.SVMRegressor ml.Scaler",
     {{AttributeParameters}}},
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
    {"BatchNormalization", {{BatchStatistics}, {1, 2, 3, 4}}},
    {"RNN", {.learned = {1, 2, 3}, .activations = 1}},
    {"GRU", {.learned = {1, 2, 3}, .activations = 2}},
    {"LSTM", {.learned = {1, 2, 3, 7}, .activations = 3}},
    {"ms.EmbedLayerNormalization", {{Fused}, {2, 3, 4, 5, 6}}},
    {"ms.SkipLayerNormalization", {{Fused}, {2, 3, 4}}},
    {"ms.SkipSimplifiedLayerNormalization", {{Fused}, {2, 3}}},

    {"QuantizeLinear ms.QuantizeLinear",
     {.traits = {Quantized, Quantizes}, .result = {kNoSlot, 1, 2}}},
    {"DequantizeLinear ms.DequantizeLinear",
     {.traits = {Dequantizes, Quantized}, .operands = {{{0, 1, 2}}}}},
    {"DynamicQuantizeLinear", {{FindsScale, Quantized}}},
    {"ms.MatMulBnb4 ms.QMoE", {{OpaqueWeights}}},
    {"ms.DynamicQuantizeLSTM ms.DynamicQuantizeMatMul", {{QuantizesInput}}},
    {"ms.DynamicQuantizeLSTM ms.MatMulNBits", {{TransposesWeights}}},
    {"ms.DynamicQuantizeMatMul", {.addend = 4}},
    {"ms.MatMulNBits", {.addend = 5}},
    {"ms.MatMulIntegerToFloat", {.addend = 6}},
    {"MatMulInteger ms.MatMulInteger16",
     {{Quantized}, {}, kProducts, {{{0, kNoSlot, 2}, {1, kNoSlot, 3}}}}},
    {"ConvInteger", {{Convolution, Quantized}, {1}, "Conv", {{{0, kNoSlot, 2}, {1, kNoSlot, 3}}}}},
    {"QLinearConv ms.QLinearConv",
     {{Convolution, Quantized}, {3, 8}, "Conv", {{{0, 1, 2}, {3, 4, 5}}}, 8, {kNoSlot, 6, 7}}},
    {"ms.QGemm", {{Quantized}, {}, "Gemm MatMul", {{{0, 1, 2}, {3, 4, 5}}}, 6, {kNoSlot, 7, 8}}},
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
     {.traits = {Quantized}, .stands_for = "Gather", .operands = {{{0, 2, 3}}}, .bits = "bits"}},
    {"ms.QMoE", {.traits = {Experts, Fused, Quantized}, .stands_for = "ms.MoE",
      .operands = {{{2, 3, 11}, {5, 6, 12}, {8, 9, 13}}}, .bits = "expert_weight_bits"}},
});
// clang-format on

constexpr OpTraits kNoTraits;

/// Sets add up. Any other field comes from the row that has it.
void add_row(OpTraits& sum, const OpTraits& row) {
  sum.traits.add(row.traits);
  sum.learned.add(row.learned);
  sum.unread.add(row.unread);
  const auto take = [&](auto... fields) {
    ((sum.*fields = row.*fields == kNoTraits.*fields ? sum.*fields : row.*fields), ...);
  };
  take(&OpTraits::stands_for, &OpTraits::operands, &OpTraits::bias, &OpTraits::result,
       &OpTraits::bits, &OpTraits::addend, &OpTraits::tables, &OpTraits::drop_ratio,
       &OpTraits::activations, &OpTraits::decides, &OpTraits::window, &OpTraits::precision,
       &OpTraits::row_lengths, &OpTraits::last_position, &OpTraits::longest_row,
       &OpTraits::redefined_in);
}

std::map<std::string_view, OpTraits> traits_by_name() {
  std::map<std::string_view, OpTraits> table;
  for (const Row& row : kRows) {
    for (const auto name : row.ops | std::views::split(' '))
      add_row(table[std::string_view(name)], row.traits);
  }
  return table;
}

}  // namespace

const OpTraits& find_traits(const Op& op) {
  static const std::map<std::string_view, OpTraits> table = traits_by_name();
  const auto found = table.find(listed_name(op));
  return found == table.end() ? kNoTraits : found->second;
}

}  // namespace archdiff::graph
