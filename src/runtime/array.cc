#include "runtime/array.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/raw_layout.h"
#include "infer/call.h"

namespace archdiff::runtime {
namespace {

std::uint32_t float_bits(double number) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

/// Scaling by 2^-112 moves a float's exponent onto a half's, subnormal numbers included.
std::uint32_t half_bits(double number) {
  if (std::isnan(number)) return 0x7e00;
  const std::uint32_t magnitude = (float_bits(std::abs(number) * 0x1p-112) + 0x1000) >> 13U;
  return (std::signbit(number) ? 0x8000U : 0U) | std::min(magnitude, 0x7c00U);
}

std::uint64_t bits_of(graph::DataType type, double number) {
  using enum graph::DataType;
  switch (type) {
    case Double: return std::bit_cast<std::uint64_t>(number);
    case Float: return float_bits(number);
    case Bfloat16: return (float_bits(number) + 0x8000) >> 16U;
    case Float16: return half_bits(number);
    case Bool: return number != 0 ? 1 : 0;
    default: return std::isnan(number) ? 0 : infer::to_integer(number);
  }
}

}  // namespace

bool can_hold_numbers(graph::DataType type) {
  return !is_complex(type) && bit_width(type) >= (is_floating(type) ? 16 : 8);
}

std::size_t Array::numbers() const {
  if (is_complex(type) || bit_width(type) == 0) return 0;
  return std::min<std::size_t>(infer::count_elements(dims).value_or(0),
                               bytes.size() * 8 / bit_width(type));
}

double Array::decode(std::size_t index) const {
  return to_double(type, graph::bits_at(bytes, index, bit_width(type)));
}

void store_number(Array& array, std::size_t index, double number) {
  const std::uint64_t bits = bits_of(array.type, number);
  const unsigned size = bit_width(array.type) / 8;
  std::memcpy(&array.bytes[index * size], &bits, size);
}

Array converted(Array array, graph::DataType type) {
  if (array.type == type || !can_hold_numbers(type) || !can_hold_numbers(array.type)) return array;
  return make_array(type, array.dims, [&](std::size_t index) { return array.number(index); });
}

Array seeded_array(graph::DataType type, const infer::Dims& dims, const Seeded& seeded) {
  const auto bits = [&](std::size_t index) { return mix(seeded.key, index) >> 8U; };
  if (is_floating(type) && can_hold_numbers(type)) {
    return make_array(type, dims, [&](std::size_t index) {
      return seeded.middle + (seeded.spread * random_real(seeded.key, index));
    });
  }
  // Wide integers are likely to be indices.
  if (can_hold_numbers(type) && (bit_width(type) > 8 || type == graph::DataType::Bool))
    return make_array(type, dims, [&](std::size_t index) { return bits(index) % 2; });
  Array array{type, dims, std::string(((infer::product(dims) * bit_width(type)) + 7) / 8, '\0')};
  for (std::size_t index = 0; char& byte : array.bytes) byte = static_cast<char>(bits(index++));
  return array;
}

}  // namespace archdiff::runtime
