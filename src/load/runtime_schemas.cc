#include "load/runtime_schemas.h"

#include <array>
#include <charconv>

#include "load/attribute_reader.h"
#include "support/text.h"

namespace archdiff::load {
namespace {

struct Row {
  std::string_view ops;       // see graph::is_among()
  std::string_view defaults;  // a float has a point
};

constexpr auto kRows = std::to_array<Row>({
    {"ms.BiasAdd ms.BiasDropout ms.BiasGelu ms.BiasSplitGelu ms.DecoderAttention "
     "ms.DecoderMaskedMultiHeadAttention ms.DecoderMaskedSelfAttention ms.DequantizeLinear "
     "ms.DynamicQuantizeMatMul ms.ExpandDims ms.FastGelu ms.GatedAdd "
     "ms.GatedRelativePositionBias ms.GatherND "
     "ms.Gelu ms.GemmFastGelu ms.GemmaRotaryEmbedding ms.Inverse ms.LongformerAttention "
     "ms.MatMulInteger16 ms.MatMulIntegerToFloat ms.PackedAttention ms.PackedMultiHeadAttention "
     "ms.QLinearAdd ms.QLinearConcat ms.QLinearMul ms.QLinearReduceMean ms.QLinearSigmoid "
     "ms.QLinearWhere ms.QuantizeLinear ms.RemovePadding ms.RestorePadding ms.SparseAttention"},
    {"ms.Attention ms.MultiHeadAttention ms.QAttention", "unidirectional=0"},
    {"ms.BiasSoftmax", "axis=1"},
    {"ms.DynamicQuantizeLSTM", "direction=forward input_forget=0"},
    {"ms.EPContext", "embed_mode=1 main_context=1 max_size=0"},
    {"ms.EmbedLayerNormalization ms.QEmbedLayerNormalization ms.SkipLayerNormalization "
     "ms.SkipSimplifiedLayerNormalization",
     "epsilon=1.0e-12"},
    {"ms.FusedConv ms.NhwcConv ms.NhwcFusedConv", "auto_pad=NOTSET group=1"},
    {"ms.FusedGemm", "alpha=1.0 beta=1.0 transA=0 transB=0"},
    {"ms.FusedMatMul", "alpha=1.0 transA=0 transB=0 transBatchA=0 transBatchB=0"},
    {"ms.GatedRMSNorm", "activation=silu epsilon=1.0e-5"},
    {"ms.GatherBlockQuantized", "bits=4 block_size=128 gather_axis=0 quantize_axis=1"},
    {"ms.GridSample", "align_corners=0 mode=bilinear padding_mode=zeros"},
    {"ms.GroupNorm ms.SkipGroupNorm", "channels_last=1 epsilon=1.0e-5"},
    {"ms.GroupQueryAttention",
     "do_rotary=0 local_window_size=-1 qk_output=0 rotary_interleaved=0 smooth_softmax=-1 "
     "softcap=0.0"},
    {"ms.MatMulBnb4", "training_mode=0 transB=1"},
    {"ms.MatMulNBits", "accuracy_level=0 bits=4"},
    {"ms.MoE ms.QMoE",
     "activation_alpha=1.0 activation_beta=0.0 activation_type=relu expert_weight_bits=4 k=1 "
     "normalize_routing_weights=0 swiglu_fusion=0 use_sparse_mixer=0"},
    {"ms.PagedAttention", "local_window_size=-1"},
    {"ms.QGemm ms.TransposeMatMul", "alpha=1.0 transA=0 transB=0"},
    {"ms.QLinearAveragePool", "auto_pad=NOTSET ceil_mode=0 channels_last=0 count_include_pad=0"},
    {"ms.QLinearConv", "auto_pad=NOTSET channels_last=0 group=1"},
    {"ms.QLinearGlobalAveragePool", "channels_last=0"},
    {"ms.QLinearLeakyRelu", "alpha=0.01"},
    {"ms.QLinearSoftmax", "axis=-1"},
    {"ms.QuickGelu", "alpha=1.702"},
    {"ms.RelativePositionBias", "is_bidirectional=0"},
    {"ms.RotaryEmbedding", "interleaved=0 is_packed_batching=0 num_heads=0 rotary_embedding_dim=0"},
    {"ms.Trilu", "upper=1"},
    {"SimplifiedLayerNormalization", "axis=-1 epsilon=1.0e-5 stash_type=1"},
    {"SwiGLU", "alpha=1.0"},  // of opset 28, which is newer than our ONNX
});

/// For the ops whose inputs are too many to be known by their numbers.
constexpr auto kInputs = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ms.Attention", "input weights bias mask_index past attention_bias past_sequence_length"},
    {"ms.GroupQueryAttention",
     "query key value past_key past_value seqlens_k total_sequence_length cos_cache sin_cache "
     "position_ids attention_bias head_sink k_scale v_scale"},
    {"ms.MatMulNBits", "A B scales zero_points g_idx bias"},
    {"ms.MoE ms.QMoE", "input router_probs"},
    {"ms.MultiHeadAttention",
     "query key value bias key_padding_mask attention_bias past_key past_value "
     "past_sequence_length cache_indirection"},
    {"ms.PackedMultiHeadAttention",
     "query key value bias token_offset cumulative_sequence_length attention_bias"},
    {"ms.RotaryEmbedding", "input position_ids cos_cache sin_cache"},
    {"ms.SkipLayerNormalization", "input skip gamma beta bias"},
    {"ms.SkipSimplifiedLayerNormalization", "input skip gamma bias"},
});

graph::Attribute read_default(std::string_view assignment) {
  const std::vector<std::string_view> sides = split(assignment, '=');
  const std::string_view text = sides.back();
  graph::Attribute attribute{.name = std::string(sides.front()),
                             .value = std::vector{std::string(text)}};
  if (const auto integer = parse_integer(text)) {
    attribute.value = std::vector{*integer};
  } else if (float real = 0; text.contains('.')) {
    std::from_chars(text.begin(), text.end(), real);
    attribute.value = std::vector{real};
  }
  return attribute;
}

}  // namespace

std::optional<graph::Schema> find_runtime_schema(const graph::Op& op) {
  for (const Row& row : kRows) {
    if (!is_among(op, row.ops)) continue;
    graph::Schema schema{.since_version = 1};
    for (const std::string_view assignment : split(row.defaults, ' ')) {
      if (!assignment.empty()) schema.defaults.push_back(read_default(assignment));
    }
    sort_attributes(schema.defaults);
    for (const auto& [ops, inputs] : kInputs) {
      if (!is_among(op, ops)) continue;
      for (const std::string_view name : split(inputs, ' ')) schema.input_names.emplace_back(name);
    }
    return schema;
  }
  return std::nullopt;
}

}  // namespace archdiff::load
