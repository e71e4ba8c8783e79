#pragma once

#include <cstdint>

#include "infer/call.h"

namespace archdiff::infer {

/// The sizes of an attention op, whichever way it packs its inputs.
struct Attention {
  std::int64_t batch = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t queries = 0;
  std::int64_t keys = 0;  // the cached ones too
  std::int64_t key_size = 0;
  std::int64_t value_size = 0;
};

// Each throws Unknowable.
Attention standard_attention(const Call& call);
Attention linear_attention(const Call& call);
Attention multi_head_attention(const Call& call);
Attention group_query_attention(const Call& call);
Attention decoder_masked_attention(const Call& call);
/// These two hold the tokens of all sequences in one axis. They are taken for sequences of equal
/// length, and a paged cache for full.
Attention packed_attention(const Call& call);
Attention paged_attention(const Call& call);
/// com.microsoft's Attention and QAttention, which project their input themselves.
Attention projecting_attention(const Call& call);

}  // namespace archdiff::infer
