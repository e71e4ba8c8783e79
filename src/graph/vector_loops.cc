// Highway compiles the first half of this file once for each instruction set, and picks one when
// a function is first called.
#include "graph/vector_loops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "graph/raw_layout.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "graph/vector_loops.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace archdiff::graph::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Rounding depends on the order of a sum. So element i always goes to partial sum i % kColumns,
/// however many of these a vector holds.
constexpr std::size_t kColumns = 8;
using Doubles = hn::CappedTag<double, kColumns>;

/// A file's bytes have no alignment.
template <typename Tag>
hn::Vec<Tag> load_bytes(Tag tag, const char* bytes) {
  const hn::Repartition<std::uint8_t, Tag> as_bytes;
  return hn::BitCast(tag, hn::LoadU(as_bytes, reinterpret_cast<const std::uint8_t*>(bytes)));
}

using Floats = hn::Rebind<float, Doubles>;
using Halves = hn::Rebind<std::int16_t, Doubles>;
using Integers = hn::Rebind<std::int32_t, Doubles>;

/// Calls `step` with a tag and a position: for whole vectors of doubles, then for the single rest.
void for_each_vector(std::size_t count, auto step) {
  const Doubles doubles;
  std::size_t i = 0;
  for (; i + hn::Lanes(doubles) <= count; i += hn::Lanes(doubles)) step(doubles, i);
  for (; i < count; ++i) step(hn::CappedTag<double, 1>(), i);
}

// Each load_ gives one vector of numbers, from the bytes where its first element starts.

hn::Vec<Floats> load_float(const char* bytes) {
  return load_bytes(Floats(), bytes);
}

template <typename Stored, typename Wide>
hn::Vec<Wide> load_promoted(const char* bytes) {
  return hn::PromoteTo(Wide(), load_bytes(hn::Rebind<Stored, Doubles>(), bytes));
}

/// All lanes get the same word. Each shifts its own element to the top, and from there back down.
hn::Vec<Integers> load_int4(const char* bytes) {
  const Integers integers;
  std::int32_t word = 0;
  std::memcpy(&word, bytes, hn::Lanes(integers) / 2);
  const auto above = hn::Sub(hn::Set(integers, 28), hn::ShiftLeft<2>(hn::Iota(integers, 0)));
  return hn::ShiftRight<28>(hn::Shl(hn::Set(integers, word), above));
}

hn::Vec<Integers> load_uint4(const char* bytes) {
  return hn::And(load_int4(bytes), hn::Set(Integers(), 0xF));
}

hn::Vec<Floats> from_finite_float16(hn::Vec<Halves> bits) {
  return hn::PromoteTo(Floats(), hn::BitCast(hn::Rebind<hwy::float16_t, Doubles>(), bits));
}

/// Without an instruction for it, Highway takes infinity and NaN for numbers from 65,536 on.
hn::Vec<Floats> from_float16(hn::Vec<Halves> bits) {
  const Floats floats;
  const auto numbers = from_finite_float16(bits);
  const auto is_special = hn::Ge(hn::Abs(numbers), hn::Set(floats, 65'536));
  return hn::Or(numbers, hn::IfThenElseZero(is_special, hn::Inf(floats)));
}

hn::Vec<Floats> load_float16(const char* bytes) {
  return from_float16(load_bytes(Halves(), bytes));
}

/// It is the upper half of a float16.
hn::Vec<Floats> load_e5m2(const char* bytes) {
  return from_float16(hn::ShiftLeft<8>(load_promoted<std::int8_t, Halves>(bytes)));
}

/// It fits into a float16 below the first bit of the exponent. That makes it 256 times too small,
/// and turns its NaN into 1.875.
hn::Vec<Floats> load_e4m3(const char* bytes) {
  const Floats floats;
  const auto bits = hn::ShiftLeft<7>(load_promoted<std::int8_t, Halves>(bytes));
  const auto numbers = from_finite_float16(hn::AndNot(hn::Set(Halves(), 0x4000), bits));
  return hn::IfThenElse(hn::Eq(hn::Abs(numbers), hn::Set(floats, 1.875F)), hn::NaN(floats),
                        hn::Mul(numbers, hn::Set(floats, 256)));
}

template <unsigned Width, auto Load>
std::size_t widen_with(std::string_view bytes, std::span<double> numbers) {
  const Doubles doubles;
  const std::size_t lanes = hn::Lanes(doubles);
  if (lanes * Width % 8 != 0) return 0;
  std::size_t i = 0;
  for (; i + lanes <= numbers.size(); i += lanes)
    hn::StoreU(hn::PromoteTo(doubles, Load(&bytes[i * Width / 8])), doubles, &numbers[i]);
  return i;
}

std::size_t widen(DataType type, unsigned width, std::string_view bytes,
                  std::span<double> numbers) {
  using enum DataType;
  if (width == 4 && (type == Uint4 || type == Uint8))
    return widen_with<4, load_uint4>(bytes, numbers);
  if (width != bit_width(type)) return 0;
  switch (type) {
    case Float: return widen_with<32, load_float>(bytes, numbers);
    case Float16: return widen_with<16, load_float16>(bytes, numbers);
    case Bfloat16: return widen_with<16, load_promoted<hwy::bfloat16_t, Floats>>(bytes, numbers);
    case Float8E4M3Fn: return widen_with<8, load_e4m3>(bytes, numbers);
    case Float8E5M2: return widen_with<8, load_e5m2>(bytes, numbers);
    case Int8: return widen_with<8, load_promoted<std::int8_t, Integers>>(bytes, numbers);
    case Uint8: return widen_with<8, load_promoted<std::uint8_t, Integers>>(bytes, numbers);
    case Int4: return widen_with<4, load_int4>(bytes, numbers);
    default: return 0;
  }
}

PairSums sum_pairs(std::span<const double> first, std::span<const double> second) {
  const Doubles doubles;
  const std::size_t whole = first.size() / kColumns * kColumns;
  PairSums total;
  for (std::size_t column = 0; column < kColumns; column += hn::Lanes(doubles)) {
    auto max_abs = hn::Zero(doubles);
    auto largest = hn::Zero(doubles);
    auto moved = hn::Zero(doubles);
    auto of_first = hn::Zero(doubles);
    auto of_second = hn::Zero(doubles);
    for (std::size_t i = column; i < whole; i += kColumns) {
      const auto before = hn::LoadU(doubles, &first[i]);
      const auto after = hn::LoadU(doubles, &second[i]);
      const auto change = hn::Sub(after, before);
      max_abs = hn::Max(max_abs, hn::Abs(change));
      largest = hn::Max(largest, hn::Abs(before));
      // Not MulAdd: only some processors would round it once.
      moved = hn::Add(moved, hn::Mul(change, change));
      of_first = hn::Add(of_first, hn::Mul(before, before));
      of_second = hn::Add(of_second, hn::Mul(after, after));
    }
    for (std::size_t lane = 0; lane < hn::Lanes(doubles); ++lane) {
      total += {hn::ExtractLane(max_abs, lane), hn::ExtractLane(largest, lane),
                hn::ExtractLane(moved, lane), hn::ExtractLane(of_first, lane),
                hn::ExtractLane(of_second, lane)};
    }
  }
  for (std::size_t i = whole; i < first.size(); ++i) total += PairSums::of(first[i], second[i]);
  return total;
}

// Each pass takes one element out of every 16 bits. The order does not matter: nothing is rounded.
template <typename Word>
PairSums sum_fields(std::string_view first, std::string_view second, int width) {
  const hn::ScalableTag<std::int16_t> shorts;
  const hn::RepartitionToWide<decltype(shorts)> sums;
  const auto field = [&](const char* bytes, int above) HWY_ATTR {
    const auto words = load_bytes(hn::Rebind<Word, decltype(shorts)>(), bytes);
    return hn::BitCast(shorts, hn::ShiftRightSame(hn::ShiftLeftSame(words, above), 16 - width));
  };
  auto max_abs = hn::Zero(shorts);
  auto largest = hn::Zero(shorts);
  auto moved = hn::Zero(sums);
  auto of_first = hn::Zero(sums);
  auto of_second = hn::Zero(sums);
  for (int above = 0; above < 16; above += width) {
    for (std::size_t at = 0; at < first.size(); at += 2 * hn::Lanes(shorts)) {
      const auto before = field(&first[at], above);
      const auto after = field(&second[at], above);
      const auto change = hn::Sub(after, before);
      max_abs = hn::Max(max_abs, hn::Abs(change));
      largest = hn::Max(largest, hn::Abs(before));
      moved = hn::Add(moved, hn::WidenMulPairwiseAdd(sums, change, change));
      of_first = hn::Add(of_first, hn::WidenMulPairwiseAdd(sums, before, before));
      of_second = hn::Add(of_second, hn::WidenMulPairwiseAdd(sums, after, after));
    }
  }
  return {static_cast<double>(hn::ReduceMax(shorts, max_abs)),
          static_cast<double>(hn::ReduceMax(shorts, largest)),
          static_cast<double>(hn::ReduceSum(sums, moved)),
          static_cast<double>(hn::ReduceSum(sums, of_first)),
          static_cast<double>(hn::ReduceSum(sums, of_second))};
}

PairSums sum_small_integers(DataType type, std::string_view first, std::string_view second) {
  const auto width = static_cast<int>(bit_width(type));
  return is_signed(type) ? sum_fields<std::int16_t>(first, second, width)
                         : sum_fields<std::uint16_t>(first, second, width);
}

// Adding ones to the low bits of an element carries into its top bit unless they are all 0. With
// elements of 4 bits: 0010 + 0111 = 1001, but 0000 + 0111 = 0111.
std::uint64_t count_unequal(std::string_view first, std::string_view second, unsigned width) {
  std::uint64_t top_bits = 0;
  for (unsigned bit = width - 1; bit < 64; bit += width) top_bits |= std::uint64_t{1} << bit;

  const hn::ScalableTag<std::uint64_t> words;
  const std::size_t step = hn::Lanes(words) * sizeof top_bits;
  const auto low = hn::Set(words, ~top_bits);
  auto counts = hn::Zero(words);
  std::size_t at = 0;
  for (; at + step <= first.size(); at += step) {
    const auto changed = hn::Xor(load_bytes(words, &first[at]), load_bytes(words, &second[at]));
    const auto carried = hn::Or(hn::Add(hn::And(changed, low), low), changed);
    counts = hn::Add(counts, hn::PopulationCount(hn::AndNot(low, carried)));
  }
  std::uint64_t count = hn::ReduceSum(words, counts);
  for (std::size_t i = at * 8 / width; i < first.size() * 8 / width; ++i)
    count += bits_at(first, i, width) == bits_at(second, i, width) ? 0 : 1;
  return count;
}

std::uint64_t count_apart(RoundedNumbers first, RoundedNumbers second) {
  std::uint64_t count = 0;
  for_each_vector(first.size(), [&](auto tag, std::size_t i) HWY_ATTR {
    const auto gap =
        hn::AbsDiff(hn::LoadU(tag, &first.values[i]), hn::LoadU(tag, &second.values[i]));
    const auto allowed = hn::Add(hn::LoadU(tag, &first.steps[i]), hn::LoadU(tag, &second.steps[i]));
    count += hn::CountTrue(tag, hn::Gt(gap, allowed));
  });
  return count;
}

void dequantize(const Scaling& scaling, RoundedNumbers numbers) {
  for_each_vector(numbers.size(), [scaling, numbers](auto tag, std::size_t i) HWY_ATTR {
    const auto parameter = [&](std::span<const double> list) HWY_ATTR {
      return list.size() == 1 ? hn::Set(tag, list[0]) : hn::LoadU(tag, &list[i]);
    };
    const auto stored = hn::LoadU(tag, &numbers.values[i]);
    const auto scale = hn::Mul(parameter(scaling.scales), hn::Set(tag, scaling.factor));
    const auto step = hn::Max(hn::Mul(hn::Abs(stored), hn::Set(tag, scaling.relative_step)),
                              hn::Set(tag, scaling.least_step));
    hn::StoreU(hn::Mul(step, hn::Abs(scale)), tag, &numbers.steps[i]);
    hn::StoreU(hn::Mul(hn::Sub(stored, parameter(scaling.zero_points)), scale), tag,
               &numbers.values[i]);
  });
}

}  // namespace
}  // namespace archdiff::graph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace archdiff::graph {
namespace {

HWY_EXPORT(widen);
HWY_EXPORT(sum_pairs);
HWY_EXPORT(sum_small_integers);
HWY_EXPORT(count_unequal);
HWY_EXPORT(count_apart);
HWY_EXPORT(dequantize);

}  // namespace

std::size_t widen(DataType type, unsigned width, std::string_view bytes,
                  std::span<double> numbers) {
  return HWY_DYNAMIC_DISPATCH(widen)(type, width, bytes, numbers);
}

std::optional<PairSums> sum_pairs(std::span<const double> first, std::span<const double> second) {
  const PairSums sums = HWY_DYNAMIC_DISPATCH(sum_pairs)(first, second);
  return std::isfinite(sums.moved + sums.first + sums.second) ? std::optional(sums) : std::nullopt;
}

PairSums sum_small_integers(DataType type, std::string_view first, std::string_view second) {
  return HWY_DYNAMIC_DISPATCH(sum_small_integers)(type, first, second);
}

std::uint64_t count_unequal(std::string_view first, std::string_view second, unsigned width) {
  return HWY_DYNAMIC_DISPATCH(count_unequal)(first, second, width);
}

std::uint64_t count_apart(RoundedNumbers first, RoundedNumbers second) {
  return HWY_DYNAMIC_DISPATCH(count_apart)(first, second);
}

void dequantize(const Scaling& scaling, RoundedNumbers numbers) {
  HWY_DYNAMIC_DISPATCH(dequantize)(scaling, numbers);
}

}  // namespace archdiff::graph
#endif
