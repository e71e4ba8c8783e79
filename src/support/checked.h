#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>

// Arithmetic on numbers that come from a file.
namespace archdiff {

constexpr std::optional<std::uint64_t> checked_add(std::uint64_t a, std::uint64_t b) {
  std::uint64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return std::nullopt;
  return sum;
}

constexpr std::optional<std::uint64_t> checked_multiply(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return std::nullopt;
  return product;
}

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return checked_add(a, b).value_or(std::numeric_limits<std::uint64_t>::max());
}

constexpr std::uint64_t saturating_multiply(std::uint64_t a, std::uint64_t b) {
  return checked_multiply(a, b).value_or(std::numeric_limits<std::uint64_t>::max());
}

/// `sizes` are not negative.
inline std::uint64_t saturating_product(std::span<const std::int64_t> sizes) {
  std::uint64_t product = 1;
  for (const std::int64_t size : sizes) product = saturating_multiply(product, size);
  return product;
}

}  // namespace archdiff
