#pragma once

#include <cstdint>
#include <string_view>

namespace archdiff {

/// The same on every run and machine. Not cryptographic: never proof that two things are equal.
using Hash = std::uint64_t;

Hash hash_bytes(std::string_view bytes);

/// Folds `value` into `seed`; the order matters.
constexpr Hash mix(Hash seed, std::uint64_t value) {
  Hash hash = (seed * 0x9e3779b97f4a7c15U) + value + 0x632be59bd9b4e019U;
  hash = (hash ^ (hash >> 32U)) * 0xd6e8feb86659fd93U;
  return hash ^ (hash >> 29U);
}

template <typename... Rest>
constexpr Hash mix(Hash seed, std::uint64_t first, std::uint64_t second, Rest... rest) {
  return mix(mix(seed, first), second, rest...);
}

}  // namespace archdiff
