#include "graph/data_type.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

namespace archdiff::graph {
namespace {

enum class Family : std::uint8_t { Other, Unsigned, Signed, Floating };

struct Traits {
  std::string_view name;
  unsigned bits = 0;
  Family family = Family::Other;
};

constexpr auto kTraits = std::to_array<Traits>({
    {"undefined", 0, Family::Other},
    {"float32", 32, Family::Floating},
    {"uint8", 8, Family::Unsigned},
    {"int8", 8, Family::Signed},
    {"uint16", 16, Family::Unsigned},
    {"int16", 16, Family::Signed},
    {"int32", 32, Family::Signed},
    {"int64", 64, Family::Signed},
    {"string", 0, Family::Other},
    {"bool", 8, Family::Unsigned},
    {"float16", 16, Family::Floating},
    {"float64", 64, Family::Floating},
    {"uint32", 32, Family::Unsigned},
    {"uint64", 64, Family::Unsigned},
    {"complex64", 64, Family::Floating},
    {"complex128", 128, Family::Floating},
    {"bfloat16", 16, Family::Floating},
    {"float8e4m3fn", 8, Family::Floating},
    {"float8e4m3fnuz", 8, Family::Floating},
    {"float8e5m2", 8, Family::Floating},
    {"float8e5m2fnuz", 8, Family::Floating},
    {"uint4", 4, Family::Unsigned},
    {"int4", 4, Family::Signed},
    {"float4e2m1", 4, Family::Floating},
    {"float8e8m0", 8, Family::Floating},
    {"uint2", 2, Family::Unsigned},
    {"int2", 2, Family::Signed},
});

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

const Traits& traits_of(DataType type) {
  return kTraits[is_known(type) ? std::to_underlying(type) : 0];
}

/// A sign, an exponent and a mantissa. `ieee`: the top exponent is for infinity and NaN.
double small_float(std::uint64_t bits, unsigned exponent_bits, unsigned mantissa_bits, int bias,
                   bool ieee) {
  const std::uint64_t top_exponent = (1U << exponent_bits) - 1;
  const std::uint64_t exponent = (bits >> mantissa_bits) & top_exponent;
  const std::uint64_t mantissa = bits & ((1U << mantissa_bits) - 1);
  const double sign = ((bits >> (exponent_bits + mantissa_bits)) & 1U) != 0 ? -1 : 1;
  if (ieee && exponent == top_exponent) {
    return mantissa == 0 ? sign * std::numeric_limits<double>::infinity() : kNan;
  }
  const std::uint64_t significand = exponent == 0 ? mantissa * 2 : mantissa | (1U << mantissa_bits);
  const std::uint64_t power = exponent + 1023 - bias - mantissa_bits;
  return sign * static_cast<double>(significand) * std::bit_cast<double>(power << 52U);
}

}  // namespace

std::string name_of(DataType type) {
  if (is_known(type) || type == DataType::Undefined) return std::string(traits_of(type).name);
  return "type " + std::to_string(std::to_underlying(type));
}

bool is_known(DataType type) {
  return type > DataType::Undefined && std::cmp_less(std::to_underlying(type), kTraits.size());
}

bool is_floating(DataType type) {
  return traits_of(type).family == Family::Floating;
}

bool is_signed(DataType type) {
  return is_floating(type) || traits_of(type).family == Family::Signed;
}

bool is_complex(DataType type) {
  return type == DataType::Complex64 || type == DataType::Complex128;
}

unsigned bit_width(DataType type) {
  return traits_of(type).bits;
}

Precision precision_of(DataType type) {
  using enum DataType;
  switch (type) {
    case Double:
    case Complex128: return {0x1p-52, 0x1p-1074, std::numeric_limits<double>::max()};
    case Float:
    case Complex64: return {0x1p-23, 0x1p-149, std::numeric_limits<float>::max()};
    case Bfloat16: return {0x1p-7, 0x1p-133, 0x1.fep127};
    case Float16: return {0x1p-10, 0x1p-24, 65504};
    case Float8E4M3Fn: return {0x1p-3, 0x1p-9, 448};
    case Float8E4M3Fnuz: return {0x1p-3, 0x1p-10, 240};
    case Float8E5M2: return {0x1p-2, 0x1p-16, 57344};
    case Float8E5M2Fnuz: return {0x1p-2, 0x1p-17, 57344};
    case Float4E2M1: return {0x1p-1, 0x1p-1, 6};
    case Float8E8M0: return {1, 0x1p-127, 0x1p127};
    default: return {};
  }
}

std::int64_t to_integer(DataType type, std::uint64_t bits) {
  const Traits& traits = traits_of(type);
  if (traits.family != Family::Signed) return static_cast<std::int64_t>(bits);
  const unsigned unused = 64 - traits.bits;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

double to_double(DataType type, std::uint64_t bits) {
  using enum DataType;
  switch (type) {
    case Float:
    case Complex64: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case Double:
    case Complex128: return std::bit_cast<double>(bits);
    case Bfloat16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16U));
    case Float16: return small_float(bits, 5, 10, 15, true);
    case Float8E4M3Fn: return (bits & 0x7FU) == 0x7F ? kNan : small_float(bits, 4, 3, 7, false);
    case Float8E4M3Fnuz: return bits == 0x80 ? kNan : small_float(bits, 4, 3, 8, false);
    case Float8E5M2: return small_float(bits, 5, 2, 15, true);
    case Float8E5M2Fnuz: return bits == 0x80 ? kNan : small_float(bits, 5, 2, 16, false);
    case Float4E2M1: return small_float(bits, 2, 1, 1, false);
    case Float8E8M0: return bits == 0xFF ? kNan : std::ldexp(1.0, static_cast<int>(bits) - 127);
    case Uint64: return static_cast<double>(bits);
    default: return static_cast<double>(to_integer(type, bits));
  }
}

}  // namespace archdiff::graph
