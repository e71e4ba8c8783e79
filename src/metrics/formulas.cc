#include "metrics/formulas.h"

#include <array>
#include <set>

#include "infer/attention.h"
#include "infer/einsum.h"
#include "infer/rule.h"
#include "infer/shapes.h"

namespace archdiff::metrics {
namespace {

using infer::Call;
using infer::divided;
using infer::plus;
using infer::times;

std::int64_t multiply(std::initializer_list<std::int64_t> factors) {
  return infer::product(factors);
}

std::int64_t elements(const Call& call, std::size_t input) {
  return infer::product(call.dims(input));
}

std::int64_t result_elements(const Call& call) {
  const auto results = results_of(call);
  infer::require(!results.empty() && results[0] != nullptr && results[0]->has_shape());
  return infer::product(*results[0]->dims);
}

/// The elements of one filter, or one expert, of a weight.
std::int64_t slice_elements(const Call& call, std::size_t weight) {
  return divided(elements(call, weight), call.dim(weight, 0));
}

std::int64_t matmul(const Call& call) {
  const bool turned = call.integer("transA", 0) != 0 && call.dims(0).size() > 1;
  const std::int64_t inner_axis = !turned ? -1 : call.integer("transBatchA", 0) != 0 ? 0 : -2;
  return times(result_elements(call), call.dim(0, inner_axis));
}

template <std::size_t Weight>
std::int64_t conv(const Call& call) {
  return times(result_elements(call), slice_elements(call, Weight));
}

std::int64_t conv_transpose(const Call& call) {
  return times(elements(call, 0), slice_elements(call, 1));
}

/// Contracts two operands at a time, from the left.
std::int64_t einsum(const Call& call) {
  const infer::Einsum equation = infer::parse_einsum(call);
  std::multiset<std::size_t> needed_later(equation.result.begin(), equation.result.end());
  for (const auto& operand : equation.operands) needed_later.insert(operand.begin(), operand.end());

  std::int64_t total = 0;
  std::set<std::size_t> open;
  for (const auto& operand : equation.operands) {
    open.insert(operand.begin(), operand.end());
    for (const std::size_t label : operand) needed_later.erase(needed_later.find(label));
    if (&operand != &equation.operands.front()) {
      total = plus(total, infer::product(equation.dims_of({open.begin(), open.end()})));
    }
    std::erase_if(open, [&](std::size_t label) { return !needed_later.contains(label); });
  }
  return total;
}

/// Every step of every sequence uses each of the input and recurrence weights once.
std::int64_t recurrent(const Call& call) {
  return multiply({call.dim(0, 0), call.dim(0, 1), plus(elements(call, 1), elements(call, 2))});
}

template <auto Sizes>
std::int64_t attention(const Call& call) {
  const infer::Attention sizes = Sizes(call);
  return multiply({sizes.batch, sizes.heads, sizes.queries, sizes.keys,
                   plus(sizes.key_size, sizes.value_size)});
}

std::int64_t projecting_attention(const Call& call) {
  return plus(multiply({call.dim(0, 0), call.dim(0, 1), elements(call, 1)}),
              attention<infer::projecting_attention>(call));
}

/// Each token writes to the state and reads it, and a delta rule reads it once more.
std::int64_t linear_attention(const Call& call) {
  const infer::Attention sizes = infer::linear_attention(call);
  const std::string_view rule = call.text("update_rule");
  const std::int64_t updates = rule.empty() || rule.contains("delta") ? 2 : 1;
  return multiply({sizes.batch, sizes.queries, sizes.key_size, sizes.value_size,
                   plus(sizes.heads, times(updates, sizes.kv_heads))});
}

/// The weights of an expert's two or three layers are every `Stride`th input.
template <std::size_t Stride>
std::int64_t experts(const Call& call) {
  std::int64_t per_expert = 0;
  for (const std::size_t layer : {0, 1, 2}) {
    const std::size_t weight = 2 + (layer * Stride);
    if (call.has(weight)) per_expert = plus(per_expert, slice_elements(call, weight));
  }
  return multiply({divided(elements(call, 0), call.dim(0, -1)), call.integer("k", 1), per_expert});
}

std::int64_t quantized_experts(const Call& call) {
  return times(experts<3>(call), divided(8, call.integer("expert_weight_bits", 4)));
}

constexpr auto kFormulas = std::to_array<std::pair<std::string_view, Formula>>({
    {"Gemm MatMul MatMulInteger QLinearMatMul ms.DynamicQuantizeMatMul ms.FusedGemm "
     "ms.FusedMatMul ms.GemmFastGelu ms.MatMulBnb4 ms.MatMulInteger16 ms.MatMulIntegerToFloat "
     "ms.MatMulNBits ms.QGemm ms.TransposeMatMul",
     matmul},
    {"Einsum", einsum},
    {"CausalConvWithState Conv ConvInteger DeformConv ms.CausalConvWithState ms.FusedConv "
     "ms.NhwcConv",
     conv<1>},
    {"QLinearConv ms.QLinearConv", conv<3>},
    {"ConvTranspose", conv_transpose},
    {"GRU LSTM RNN ms.DynamicQuantizeLSTM", recurrent},
    {"Attention", attention<infer::standard_attention>},
    {"ms.MultiHeadAttention", attention<infer::multi_head_attention>},
    {"ms.GroupQueryAttention", attention<infer::group_query_attention>},
    {"ms.DecoderMaskedMultiHeadAttention", attention<infer::decoder_masked_attention>},
    {"ms.PackedMultiHeadAttention", attention<infer::packed_attention>},
    {"ms.PagedAttention", attention<infer::paged_attention>},
    {"ms.Attention ms.QAttention", projecting_attention},
    {"LinearAttention ms.LinearAttention", linear_attention},
    {"ms.MoE", experts<2>},
    {"ms.QMoE", quantized_experts},
});

}  // namespace

Formula find_formula(const graph::Op& op) {
  for (const auto& [ops, formula] : kFormulas) {
    if (is_among(op, ops)) return formula;
  }
  return nullptr;
}

}  // namespace archdiff::metrics
