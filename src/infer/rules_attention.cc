#include <array>

#include "infer/attention.h"
#include "infer/rule.h"

namespace archdiff::infer {
namespace {

/// Sizes from Q, K and V of [batch, sequence, heads × size], or [batch, heads, sequence, size].
Attention separate_inputs(const Call& call, std::int64_t heads, std::int64_t kv_heads) {
  const auto split = [&](std::size_t input) { return call.dims(input).size() == 4; };
  if (split(0)) heads = call.dim(0, 1);
  if (split(1)) kv_heads = call.dim(1, 1);
  return {.batch = call.dim(0, 0),
          .heads = heads,
          .kv_heads = kv_heads,
          .queries = call.dim(0, -2),
          .keys = call.dim(1, -2),
          .key_size = divided(call.dim(0, -1), split(0) ? 1 : heads),
          .value_size = divided(call.dim(2, -1), split(2) ? 1 : kv_heads)};
}

Attention with_cache(Attention sizes, const Call& call, std::size_t past) {
  if (!call.has(past)) return sizes;
  if (is_floating(call.element(past).type))
    expect_equal(call.dim(past, -1), sizes.key_size);  // else packed
  expect_equal(call.dim(past, -3), sizes.kv_heads);
  sizes.keys = plus(sizes.keys, call.dim(past, -2));
  return sizes;
}

Dims merged_heads(const Attention& sizes) {
  return {sizes.batch, sizes.queries, times(sizes.heads, sizes.value_size)};
}

/// The outputs are the result, the cached keys, the cached values, and the scores.
template <auto Sizes>
Dims attention(const Call& call, std::size_t output) {
  const Attention sizes = Sizes(call);
  switch (output) {
    case 0:
      if (call.dims(0).size() != 4) return merged_heads(sizes);
      return {sizes.batch, sizes.heads, sizes.queries, sizes.value_size};
    case 1: return {sizes.batch, sizes.kv_heads, sizes.keys, sizes.key_size};
    case 2: return {sizes.batch, sizes.kv_heads, sizes.keys, sizes.value_size};
    default: return {sizes.batch, sizes.heads, sizes.queries, sizes.keys};
  }
}

Element attention_element(const Call& call, std::size_t output) {
  return call.element(output == 2 && call.has(2) ? 2 : 0);
}

Element linear_element(const Call& call, std::size_t output) {
  return call.element(output == 1 && call.has(3) ? 3 : 0);
}

Dims linear(const Call& call, std::size_t output) {
  const Attention sizes = linear_attention(call);
  if (output == 0) return merged_heads(sizes);
  return {sizes.batch, sizes.kv_heads, sizes.key_size, sizes.value_size};
}

Dims projecting(const Call& call, std::size_t output) {
  const Attention sizes = projecting_attention(call);
  if (output == 0) return merged_heads(sizes);
  return {2, sizes.batch, sizes.heads, sizes.keys, sizes.key_size};
}

template <auto Sizes>
Dims by_token(const Call& call, std::size_t /*output*/) {
  const Attention sizes = Sizes(call);
  return {call.dim(0, 0), times(sizes.heads, sizes.value_size)};
}

/// The caches are updated in place.
Dims paged_cache(const Call& call, std::size_t output) {
  return call.dims(output + 2);
}

Element paged_element(const Call& call, std::size_t output) {
  return call.element(output == 0 ? 0 : output + 2);
}

/// The table is [buckets, heads], and the two lengths are values.
Dims position_bias(const Call& call, std::size_t /*output*/) {
  return {1, call.dim(0, 1), at(call.integers(1), 0), at(call.integers(2), 0)};
}

constexpr auto kAttentionRules = std::to_array<Rule>({
    {"Attention", attention_element, attention<standard_attention>, 3},
    {"LinearAttention ms.LinearAttention", linear_element, linear, 3},
    {"ms.MultiHeadAttention", like<0>, attention<multi_head_attention>, 3},
    // Its cache may be quantized.
    {"ms.GroupQueryAttention", then<like<0>, shared<3, 5>>, attention<group_query_attention>, 3},
    {"ms.DecoderMaskedMultiHeadAttention", like<0>, attention<decoder_masked_attention>, 3},
    {"ms.PackedMultiHeadAttention", like<0>, by_token<packed_attention>, 3},
    {"ms.PagedAttention", paged_element, then<by_token<paged_attention>, paged_cache>},
    {"ms.RelativePositionBias", like<0>, position_bias},
    {"ms.Attention", like<0>, projecting, 2},
    {"ms.QAttention", like<3>, projecting, 2},
    {"RotaryEmbedding ms.RotaryEmbedding ms.MoE ms.QMoE", like<0>, same_dims},
});

}  // namespace

Attention standard_attention(const Call& call) {
  return with_cache(
      separate_inputs(call, call.integer("q_num_heads", 0), call.integer("kv_num_heads", 0)), call,
      4);
}

Attention linear_attention(const Call& call) {
  return separate_inputs(call, call.integer("q_num_heads", 0), call.integer("kv_num_heads", 0));
}

Attention multi_head_attention(const Call& call) {
  const std::int64_t heads = call.integer("num_heads", 0);
  if (call.has(2)) return with_cache(separate_inputs(call, heads, heads), call, 6);
  // All three, or keys and values, are packed as [batch, sequence, heads, 3 or 2, size].
  const std::size_t packed = call.has(1) ? 1 : 0;
  require(call.dims(packed).size() == 5);
  const std::int64_t size = call.dim(packed, -1);
  return with_cache({call.dim(0, 0), heads, heads, call.dim(0, 1), call.dim(packed, 1), size, size},
                    call, 6);
}

Attention group_query_attention(const Call& call) {
  const std::int64_t heads = call.integer("num_heads", 0);
  const std::int64_t kv_heads = call.integer("kv_num_heads", 0);
  if (call.has(1)) return with_cache(separate_inputs(call, heads, kv_heads), call, 3);
  const std::int64_t size = divided(call.dim(0, -1), plus(heads, times(2, kv_heads)));
  return with_cache({call.dim(0, 0), heads, kv_heads, call.dim(0, 1), call.dim(0, 1), size, size},
                    call, 3);
}

Attention decoder_masked_attention(const Call& call) {
  const std::int64_t heads = call.integer("num_heads", 0);
  const std::int64_t size = divided(call.dim(0, -1), times(heads, call.has(1) ? 1 : 3));
  Attention sizes = call.has(1) ? separate_inputs(call, heads, heads)
                                : Attention{call.dim(0, 0), heads, heads, call.dim(0, 1),
                                            call.dim(0, 1), size,  size};
  // A shared buffer has room for the new token already.
  if (call.has(5) && call.integer("past_present_share_buffer", 0) != 0) sizes.keys = 0;
  return with_cache(sizes, call, 5);
}

Attention packed_attention(const Call& call) {
  const std::int64_t heads = call.integer("num_heads", 0);
  // Without keys and values, the first input is [tokens, heads, 3, size].
  const auto size = [&](std::size_t input) {
    return call.has(1) ? divided(call.dim(input, -1), heads) : call.dim(0, -1);
  };
  const std::int64_t batch = call.dim(4, 0);
  const std::int64_t length = divided_up(call.dim(0, 0), batch);
  return {batch, heads, heads, length, length, size(0), size(2)};
}

Attention paged_attention(const Call& call) {
  // The caches are [blocks, block size, heads, size], and input 7 lists each sequence's blocks.
  const std::int64_t batch = call.dim(7, 0);
  return {.batch = batch,
          .heads = call.integer("num_heads", 0),
          .kv_heads = call.dim(3, 2),
          .queries = divided_up(call.dim(0, 0), batch),
          .keys = times(call.dim(7, 1), call.dim(3, 1)),
          .key_size = call.dim(3, -1),
          .value_size = call.dim(4, -1)};
}

Attention projecting_attention(const Call& call) {
  const std::int64_t heads = call.integer("num_heads", 0);
  const auto widths = call.ints("qkv_hidden_sizes");
  const auto size = [&](std::int64_t part) {
    return divided(widths.empty() ? call.dim(1, 1) / 3 : at(widths, part), heads);
  };
  const std::size_t past = call.model.ops[call.node.op].type == "QAttention" ? 8 : 4;
  return with_cache(
      {call.dim(0, 0), heads, heads, call.dim(0, 1), call.dim(0, 1), size(0), size(2)}, call, past);
}

std::span<const Rule> attention_rules() {
  return kAttentionRules;
}

}  // namespace archdiff::infer
