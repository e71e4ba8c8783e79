#include "results/comparison.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

namespace archdiff::results {
namespace {

using runtime::Array;

constexpr double kMasked = -9'000;  // older models subtract 10,000
constexpr double kTimesNoise = 16;

/// How large the numbers around an element are. That is a typical size, unless the element lies in
/// a slice whose numbers are all far smaller than chance would make them, as a column of scores is
/// beside four of pixels.
class Neighbours {
 public:
  /// With `largest`, the typical size is the largest of all.
  Neighbours(const Array& array, bool largest) : dims_(array.dims) {
    const std::size_t count = array.numbers();
    std::vector<double> sampled;
    for (const std::int64_t size : dims_) slices_.emplace_back(size);
    // Masked scores may be most of a tensor.
    for (std::size_t index = 0; index < count; index += (count / 255) | 1U) {
      const double number = array.number(index);
      if (std::isfinite(number) && number != 0 && number > kMasked)
        sampled.push_back(std::abs(number));
    }
    const std::size_t row = dims_.empty() ? 1 : dims_.back();
    for (std::size_t first = 0; first < count && !dims_.empty(); first += row) {
      double of_row = 0;
      for (std::size_t column = 0; column < row; ++column) {
        const double size = std::abs(array.number(first + column));
        if (!std::isfinite(size)) continue;
        of_row = std::max(of_row, size);
        slices_.back()[column] = std::max(slices_.back()[column], size);
      }
      for_each_slice(first / row, dims_.size() - 1,
                     [&](double& most) { most = std::max(most, of_row); });
      if (largest) sampled.push_back(of_row);
    }
    if (sampled.empty()) return;
    const auto typical = sampled.begin() + ((std::ssize(sampled) - 1) * (largest ? 4 : 3) / 4);
    std::ranges::nth_element(sampled, typical);
    typical_ = *typical;
    for (std::vector<double>& slices : slices_) {
      const auto each = static_cast<double>(count) / static_cast<double>(slices.size());
      const double by_chance = std::pow(1e-3 / static_cast<double>(slices.size()), 1 / each);
      for (double& most : slices) {
        if (most == 0 || most > std::min(by_chance, 0.1) * typical_) most = typical_;
      }
    }
  }

  double typical() const { return typical_; }
  double around(std::size_t index) {
    double size = typical_;
    for_each_slice(index, dims_.size(), [&](double& most) { size = std::min(size, most); });
    return size;
  }

 private:
  /// Of an element of the first `axes`.
  void for_each_slice(std::size_t index, std::size_t axes, auto visit) {
    for (std::size_t axis = axes; axis-- > 0; index /= dims_[axis])
      visit(slices_[axis][index % dims_[axis]]);
  }

  const infer::Dims& dims_;
  std::vector<std::vector<double>> slices_;  // by axis and index
  double typical_ = 0;
};

/// A tensor's first axis is taken for the batch, and one that is as long as a mask for its tokens.
bool is_padded(const trials::Padded& padded, const infer::Dims& dims, std::int64_t index) {
  if (dims.empty() || dims[0] != std::ssize(padded.is_empty)) return false;
  const std::int64_t row = index / (infer::product(dims) / dims[0]);
  if (padded.is_empty[row]) return true;
  // Heads come before tokens.
  for (const std::size_t axis : dims.size() == 4 ? std::array{2, 1} : std::array{1, 2}) {
    if (axis >= dims.size() || (dims[axis] != padded.length && dims[axis] != padded.added))
      continue;
    const std::int64_t token =
        index / infer::product(std::span(dims).subspan(axis + 1)) % dims[axis];
    return padded.is_excluded[((row + 1) * padded.length) + token - dims[axis]];
  }
  return false;
}

class Comparison {
 public:
  Comparison(const Array& base, const Array& head, const Tolerance& tolerance, const Array* noise)
      : base_(base), head_(head), tolerance_(tolerance), noise_(noise) {
    const auto [fine, coarse] =
        std::minmax({precision_of(base.type).relative, precision_of(head.type).relative});
    relative_ = tolerance.is_literal ? tolerance.relative
                : coarse > 0         ? std::max(tolerance.relative, std::min(8 * fine, 0.1))
                                     : 0;
  }

  void add_to(Gap& gap, bool stops_early) {
    const bool is_same = base_.type == head_.type && base_.bytes == head_.bytes;
    if (is_same && stops_early) return;
    const std::size_t count = base_.numbers();
    if (count == 0 || count != head_.numbers()) {
      gap.mismatches += base_.bytes == head_.bytes ? 0 : 1;
      gap.agrees &= base_.bytes == head_.bytes;
      return;
    }
    graph::DistanceSum sum;
    std::size_t beyond = 0;
    bool is_finite = true;
    for (std::size_t index = 0; index < count; ++index) {
      const double was = base_.number(index);
      const double now = head_.number(index);
      if ((was == now && stops_early && tolerance_.loss == 0 && relative_ > 0) ||
          is_excused(tolerance_, base_.dims, index, was, now))
        continue;
      if (!sum.add(was, now)) {
        ++(std::isnan(now)      ? gap.new_nans
           : std::isfinite(was) ? gap.new_infinities
                                : gap.mismatches);
        is_finite = false;
      } else if (was != now || is_other_integer(index)) {
        beyond += is_within(index, was, now) ? 0 : 1;
        if (!stops_early)
          gap.max_relative =
              std::max(gap.max_relative,
                       std::abs(now - was) / std::max({std::abs(was), std::abs(now), 1e-300}));
      }
      if (!stops_early) gap.distance.add(was, now);
      if (stops_early && (!is_finite || (beyond > 0 && tolerance_.loss == 0))) break;
    }
    // Labels and indices have no distance, and a near tie may go either way.
    const bool are_labels = !is_floating(base_.type) &&
                            (bit_width(base_.type) > 16 || base_.type == graph::DataType::Bool);
    const bool is_lost = are_labels
                             ? static_cast<double>(beyond) <=
                                   std::round(2 * tolerance_.loss * static_cast<double>(count))
                             : tolerance_.loss > 0 && sum.relative() <= tolerance_.loss;
    gap.agrees &= is_finite && (beyond == 0 || is_lost);
  }

 private:
  /// A double holds only the smaller integers of 64 bits.
  bool is_other_integer(std::size_t index) const {
    return base_.type == head_.type && relative_ == 0 && bit_width(base_.type) == 64 &&
           base_.bytes.compare(8 * index, 8, head_.bytes, 8 * index, 8) != 0;
  }

  bool is_within(std::size_t index, double was, double now) {
    if (relative_ == 0 && !tolerance_.is_literal) return false;
    double excess = std::abs(now - was) - tolerance_.floor - (relative_ * std::abs(was));
    if (excess <= 0 || tolerance_.is_literal) return excess <= 0;
    if (!sizes_) sizes_.emplace(base_, /*largest=*/false);
    // Whatever was computed beside typical numbers may be off by their last digits.
    excess -= (relative_ * sizes_->around(index)) + (0x1p-21 * sizes_->typical());
    if (excess <= 0 || noise_ == nullptr) return excess <= 0;
    if (!noises_) noises_.emplace(*noise_, /*largest=*/true);
    return excess <= kTimesNoise * noises_->around(index);
  }

  const Array& base_;
  const Array& head_;
  const Tolerance& tolerance_;
  const Array* noise_;
  double relative_;
  // These are seldom needed, and slow to find.
  std::optional<Neighbours> sizes_;
  std::optional<Neighbours> noises_;
};

Gap compare(const runtime::Result& base, const runtime::Result& head, const Tolerance& tolerance,
            bool stops_early) {
  if (!have_same_shape(base, head)) return {.has_same_shape = false, .agrees = false};
  const bool has_noise = tolerance.noise != nullptr && have_same_shape(base, *tolerance.noise);
  Gap gap;
  for (std::size_t at = 0; at < base.size(); ++at) {
    Comparison(base[at], head[at], tolerance, has_noise ? &(*tolerance.noise)[at] : nullptr)
        .add_to(gap, stops_early);
  }
  return gap;
}

}  // namespace

bool is_excused(const Tolerance& tolerance, const infer::Dims& dims, std::size_t index, double was,
                double now) {
  if (std::isfinite(was) && std::isfinite(now)) {
    // A mask would also drown all else in a norm.
    if (was < kMasked && now < kMasked && (tolerance.is_score || was == now)) return true;
    return std::ranges::any_of(tolerance.padded, [&](const trials::Padded& padded) {
      return is_padded(padded, dims, static_cast<std::int64_t>(index));
    });
  }
  return was == now || (std::isnan(was) && (std::isnan(now) || !tolerance.is_literal)) ||
         (tolerance.is_score && was < kMasked && now < kMasked) || tolerance.skips_overflow;
}

Gap gap_between(const runtime::Result& base, const runtime::Result& head,
                const Tolerance& tolerance) {
  return compare(base, head, tolerance, /*stops_early=*/false);
}

bool agree(const runtime::Result& base, const runtime::Result& head, const Tolerance& tolerance) {
  return compare(base, head, tolerance, /*stops_early=*/true).agrees;
}

bool have_same_shape(const runtime::Result& base, const runtime::Result& head) {
  return std::ranges::equal(base, head, {}, &Array::dims, &Array::dims);
}

bool occurs_in(const runtime::Result& result, const runtime::Values& others,
               const Tolerance& tolerance) {
  if (result.size() != 1 || result.front().numbers() == 0) return false;
  const Array& array = result.front();
  const std::size_t count = array.numbers();
  Neighbours sizes(array, /*largest=*/false);
  const auto is_near = [&](const Array& other, std::size_t index) {
    const double own = array.number(index);
    return !(std::abs(other.number(index) - own) > 0.1 * (std::abs(own) + sizes.typical())) ||
           own < kMasked;
  };
  return std::ranges::any_of(others | std::views::values, [&](const runtime::Result& other) {
    if (other.size() != 1 ||
        (other.front().type == array.type && other.front().bytes.size() != array.bytes.size()) ||
        other.front().numbers() != count ||
        !std::ranges::all_of(std::views::iota(0UZ, std::min(count, 4UZ)),
                             [&](std::size_t index) { return is_near(other.front(), index); }))
      return false;
    Gap gap;
    Comparison(array, other.front(), tolerance, nullptr).add_to(gap, /*stops_early=*/true);
    return gap.agrees;
  });
}

bool may_hold_masks(const runtime::Result& result) {
  // A mask that covers all has one value.
  return std::ranges::any_of(result, [](const Array& array) {
    const auto numbers = std::views::iota(0UZ, array.numbers()) |
                         std::views::transform([&](std::size_t at) { return array.number(at); });
    return std::ranges::any_of(numbers, [](double number) { return !(number < kMasked); }) ||
           std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
  });
}

double share_of_nans(const runtime::Result& result) {
  double nans = 0;
  double all = 0;
  for (const Array& array : result) {
    const std::size_t count = is_floating(array.type) ? array.numbers() : 0;
    for (std::size_t index = 0; index < count; ++index)
      nans += std::isnan(array.number(index)) ? 1 : 0;
    all += static_cast<double>(count);
  }
  return nans == 0 ? 0 : nans / all;
}

void Standard::add_noise(std::span<const trials::ValuePair> exits, const runtime::Values& own,
                         const runtime::Values& moved, Side side) {
  for (const trials::ValuePair exit : exits) {
    const graph::ValueId value = exit[side];
    if (!own.contains(value) || !moved.contains(value) || exit.base == graph::kNone ||
        !have_same_shape(own.at(value), moved.at(value)))
      continue;
    runtime::Result& known = noise[exit.base];
    if (!have_same_shape(known, own.at(value))) known = runtime::Result(own.at(value).size());
    for (auto&& [was, now, most] : std::views::zip(own.at(value), moved.at(value), known)) {
      const std::size_t count = std::min(was.numbers(), now.numbers());
      most = runtime::make_array(graph::DataType::Double, was.dims, [&](std::size_t index) {
        const double change = index < count ? std::abs(now.number(index) - was.number(index)) : 0;
        return std::max(most.bytes.empty() ? 0 : most.number(index), change);
      });
    }
  }
}

Tolerance Standard::tolerance_for(trials::ValuePair value) const {
  Tolerance own = tolerance;
  own.is_score =
      own.knows_masks && std::ranges::all_of(kSides, [&](Side side) {
        return value[side] == graph::kNone || subject.layouts[side].is_score[value[side]];
      });
  if (const auto found = noise.find(value.base); found != noise.end()) own.noise = &found->second;
  return own;
}

bool Standard::agrees(trials::ValuePair value, const Sides<runtime::Values>& values) const {
  const auto base = values.base.find(value.base);
  const auto head = values.head.find(value.head);
  return base != values.base.end() && head != values.head.end() &&
         agree(base->second, head->second, tolerance_for(value));
}

bool Standard::agrees(std::span<const trials::ValuePair> exits,
                      const Sides<runtime::Values>& values) const {
  return std::ranges::all_of(exits, [&](trials::ValuePair exit) { return agrees(exit, values); });
}

}  // namespace archdiff::results
