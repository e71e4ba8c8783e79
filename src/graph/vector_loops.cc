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

template <typename Stored>
void widen(DataType type, std::string_view bytes, std::span<double> numbers) {
  const Doubles doubles;
  const std::size_t lanes = hn::Lanes(doubles);
  std::size_t i = 0;
  for (; i + lanes <= numbers.size(); i += lanes) {
    const auto stored = load_bytes(hn::Rebind<Stored, Doubles>(), &bytes[i * sizeof(Stored)]);
    if constexpr (std::is_same_v<Stored, float>) {
      hn::StoreU(hn::PromoteTo(doubles, stored), doubles, &numbers[i]);
    } else {
      const auto floats = hn::PromoteTo(hn::Rebind<float, Doubles>(), stored);
      hn::StoreU(hn::PromoteTo(doubles, floats), doubles, &numbers[i]);
    }
  }
  for (; i < numbers.size(); ++i) numbers[i] = to_double(type, bits_at(bytes, i, 8 * sizeof(Stored)));
}

void widen_floats(DataType type, std::string_view bytes, std::span<double> numbers) {
  switch (type) {
    case DataType::Float16: widen<hwy::float16_t>(type, bytes, numbers); break;
    case DataType::Bfloat16: widen<hwy::bfloat16_t>(type, bytes, numbers); break;
    default: widen<float>(type, bytes, numbers);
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

std::uint64_t count_apart(std::span<const double> first, std::span<const double> second,
                          std::span<const double> allowed) {
  const Doubles doubles;
  const std::size_t lanes = hn::Lanes(doubles);
  std::uint64_t count = 0;
  std::size_t i = 0;
  for (; i + lanes <= first.size(); i += lanes) {
    const auto gap = hn::AbsDiff(hn::LoadU(doubles, &first[i]), hn::LoadU(doubles, &second[i]));
    count += hn::CountTrue(doubles, hn::Gt(gap, hn::LoadU(doubles, &allowed[i])));
  }
  for (; i < first.size(); ++i) count += std::abs(first[i] - second[i]) > allowed[i] ? 1 : 0;
  return count;
}

}  // namespace
}  // namespace archdiff::graph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace archdiff::graph {
namespace {

HWY_EXPORT(widen_floats);
HWY_EXPORT(sum_pairs);
HWY_EXPORT(count_unequal);
HWY_EXPORT(count_apart);

}  // namespace

void widen_floats(DataType type, std::string_view bytes, std::span<double> numbers) {
  HWY_DYNAMIC_DISPATCH(widen_floats)(type, bytes, numbers);
}

std::optional<PairSums> sum_pairs(std::span<const double> first, std::span<const double> second) {
  const PairSums sums = HWY_DYNAMIC_DISPATCH(sum_pairs)(first, second);
  return std::isfinite(sums.moved + sums.first + sums.second) ? std::optional(sums) : std::nullopt;
}

std::uint64_t count_unequal(std::string_view first, std::string_view second, unsigned width) {
  return HWY_DYNAMIC_DISPATCH(count_unequal)(first, second, width);
}

std::uint64_t count_apart(std::span<const double> first, std::span<const double> second,
                          std::span<const double> allowed) {
  return HWY_DYNAMIC_DISPATCH(count_apart)(first, second, allowed);
}

}  // namespace archdiff::graph
#endif
