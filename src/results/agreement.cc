#include "results/agreement.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

namespace archdiff::results {
namespace {

using runtime::Array;

constexpr double kMasked = -9'000;  // older models subtract 10,000

/// A few huge elements must not excuse errors in all the others.
double typical_size(const Array& array) {
  constexpr std::size_t kSampled = 127;
  std::vector<double> sizes;
  const std::size_t count = array.numbers();
  for (std::size_t index = 0; index < count; index += (count / kSampled) | 1U) {
    const double number = array.number(index);
    if (std::isfinite(number) && number != 0 && number > kMasked) sizes.push_back(std::abs(number));
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + ((std::ssize(sizes) - 1) / 2);
  std::ranges::nth_element(sizes, middle);
  return std::min(std::ranges::max(sizes), 2 * *middle);
}

bool is_excused(double base, double head, const Tolerance& tolerance) {
  return base == head || (std::isnan(base) && std::isnan(head)) ||
         (tolerance.is_inner && base < kMasked && head < kMasked) ||
         (tolerance.skips_overflow && !(std::isfinite(base) && std::isfinite(head)));
}

/// `typical` keeps base's typical_size(), which is seldom needed and slow to find.
bool agree_in_each(const Array& base, const Array& head, const Tolerance& tolerance,
                   std::optional<double>& typical) {
  const bool is_real = is_floating(base.type) || is_floating(head.type);
  const double step = std::max(precision_of(base.type).relative, precision_of(head.type).relative);
  const double relative = is_real ? std::max(tolerance.relative, std::min(8 * step, 0.1)) : 0;
  for (std::size_t index = 0, count = base.numbers(); index < count; ++index) {
    const double was = base.number(index);
    const double now = head.number(index);
    if (is_excused(was, now, tolerance)) continue;
    if (!is_real || !std::isfinite(was) || !std::isfinite(now)) return false;
    const double excess = std::abs(now - was) - tolerance.floor - (relative * std::abs(was));
    if (excess > 0 && !typical) typical = typical_size(base);
    if (excess > 0 && excess > relative * *typical) return false;
  }
  return true;
}

bool agree_in_all(const Array& base, const Array& head, const Tolerance& tolerance) {
  graph::DistanceSum sum;
  double differing = 0;
  for (std::size_t index = 0, count = base.numbers(); index < count; ++index) {
    const double was = base.number(index);
    const double now = head.number(index);
    if (was < kMasked && now < kMasked) continue;
    if (!sum.add(was, now) && !is_excused(was, now, tolerance)) return false;
    differing += was != now ? 1 : 0;
  }
  // Labels and indices have no distance, and a near tie may go either way.
  if (!is_floating(base.type) && (bit_width(base.type) > 16 || base.type == graph::DataType::Bool))
    return differing <= std::round(2 * tolerance.loss * static_cast<double>(base.numbers()));
  return sum.relative() <= tolerance.loss;
}

bool same_numbers(const Array& base, const Array& head, const Tolerance& tolerance,
                  std::optional<double>& typical) {
  if (base.type == head.type && base.bytes == head.bytes) return true;
  if (base.numbers() == 0 || base.numbers() != head.numbers())
    return base.bytes.empty() && head.bytes.empty();
  // A double holds only the smaller integers of 64 bits.
  if (base.type == head.type && !is_floating(base.type) && tolerance.loss == 0) return false;
  return agree_in_each(base, head, tolerance, typical) ||
         (tolerance.loss > 0 && agree_in_all(base, head, tolerance));
}

}  // namespace

bool have_same_shape(const runtime::Result& base, const runtime::Result& head) {
  return std::ranges::equal(base, head, {}, &Array::dims, &Array::dims);
}

bool occurs_in(const runtime::Result& result, const runtime::Values& others,
               const Tolerance& tolerance) {
  if (result.size() != 1) return false;
  const Array& array = result.front();
  std::optional<double> typical;
  return std::ranges::any_of(others | std::views::values, [&](const runtime::Result& other) {
    return other.size() == 1 &&
           (other.front().type != array.type || other.front().bytes.size() == array.bytes.size()) &&
           same_numbers(array, other.front(), tolerance, typical);
  });
}

bool agree(const runtime::Result& base, const runtime::Result& head, const Tolerance& tolerance) {
  return std::ranges::equal(base, head, [&](const Array& was, const Array& now) {
    std::optional<double> typical;
    return was.dims == now.dims && same_numbers(was, now, tolerance, typical);
  });
}

graph::DistanceSum distance(const runtime::Result& base, const runtime::Result& head) {
  graph::DistanceSum sum;
  for (const auto& [was, now] : std::views::zip(base, head)) {
    for (std::size_t index = 0, count = std::min(was.numbers(), now.numbers()); index < count;
         ++index) {
      if (was.number(index) > kMasked || now.number(index) > kMasked)
        sum.add(was.number(index), now.number(index));
    }
  }
  return sum;
}

bool says_something(const runtime::Result& result) {
  return std::ranges::all_of(result, [](const Array& array) {
    return array.numbers() == 0 ||
           std::ranges::any_of(
               std::views::iota(std::size_t{0}, array.numbers()),
               [&](std::size_t index) { return std::isfinite(array.number(index)); });
  });
}

}  // namespace archdiff::results
