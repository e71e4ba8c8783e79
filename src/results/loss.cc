#include "results/loss.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace archdiff::results {
namespace {

/// Fewer numbers may all be unlucky.
constexpr double kFewestInSlice = 16;
/// A slice this much smaller than its tensor is in another unit, as scores are beside pixels.
constexpr double kOtherUnit = 30;
/// What varies by less than this is noise, unless its whole tensor is smaller.
constexpr double kLeastSpread = 0.1;
/// With steps this wide, no share between 0 and 1 can be told.
constexpr double kTooCoarseForShares = 0.25;

/// Labels and indices have no distance, and a near tie may go either way.
bool holds_labels(const runtime::Array& array) {
  return !is_floating(array.type) &&
         (bit_width(array.type) > 16 || array.type == graph::DataType::Bool);
}

}  // namespace

LossLimit loss_limit(precision::Grain grain, const OwnLimits& own) {
  constexpr auto kLimits =
      std::to_array<LossLimit>({{0, 0}, {0.02, 0.1}, {0.1, 0.5}, {0.2, 0.5}, {0.5, 0.9}});
  const LossLimit usual = kLimits.at(std::to_underlying(grain));
  // A slice must be allowed more than its whole output.
  return {own.max_error.value_or(usual.output),
          std::max(usual.slice, 2 * own.max_error.value_or(0)), own.min_top1.value_or(0)};
}

void Loss::Sums::add(double was, double now) {
  squares += graph::PairSums::of(was, now);
  ++count;
  base += was;
  zeros += was == 0 ? 1 : 0;
  are_shares &= was > 0 && was < 1;
  lowest = std::min(lowest, now);
  highest = std::max(highest, now);
}

double Loss::Sums::spread() const {
  return std::sqrt(std::max(0.0, (squares.first / count) - std::pow(base / count, 2)));
}

void Loss::add(const runtime::Result& base, const runtime::Result& head, Tolerance tolerance) {
  tolerance.is_score &= may_hold_masks(base);
  const Gap gap = gap_between(base, head, tolerance);
  double error = gap.has_same_shape ? gap.distance.relative() : 1;
  if (gap.new_nans + gap.new_infinities > 0) {
    has_new_nan_ = true;
    error = HUGE_VAL;
  }
  worst_ = std::max(worst_, {error, samples_++});
  for (const Side side : kSides) {
    for (const runtime::Array& array : side == Side::Base ? base : head) {
      for (std::size_t at = 0; choices_ != Choices::None && at < array.numbers(); ++at) {
        const double number = holds_labels(array) ? 1 : array.number(at);
        squares_[side] += std::isfinite(number) ? number * number : 0;
      }
    }
  }
  if (!gap.has_same_shape) {
    ++other_shapes_;
    return;
  }
  winners_.add(name_, base, head);
  for (const auto& [was, now] : std::views::zip(base, head)) add_numbers(was, now, tolerance);
}

void Loss::add_numbers(const runtime::Array& base, const runtime::Array& head,
                       const Tolerance& tolerance) {
  if (base.numbers() == 0) return;  // its other axes may have any length
  std::vector<std::vector<Sums>*> along;
  for (std::size_t axis = 0; axis < base.dims.size() && !holds_labels(base); ++axis) {
    const auto size = static_cast<std::size_t>(base.dims[axis]);
    along.push_back(&slices_.try_emplace({base.dims.size(), axis, size}, size).first->second);
  }
  for (std::size_t at = 0; at < std::min(base.numbers(), head.numbers()); ++at) {
    const double was = base.number(at);
    const double now = head.number(at);
    if (!std::isfinite(was) || !std::isfinite(now) ||
        is_excused(tolerance, base.dims, at, was, now))
      continue;
    if (holds_labels(base)) {
      ++labels_;
      other_labels_ += was == now ? 0 : 1;
      continue;
    }
    all_.add(was, now);
    if (now != 0) least_step_ = std::min(least_step_, std::abs(now));
    for (std::size_t rest = at; std::vector<Sums>* slices : along | std::views::reverse) {
      (*slices)[rest % slices->size()].add(was, now);
      rest /= slices->size();
    }
  }
}

Shift Loss::shift() const {
  graph::DistanceSum sum;
  sum.add(all_.squares);
  if (labels_ > 0) return {name_, other_labels_ / labels_, 1, 1 - (other_labels_ / labels_)};
  return {name_, sum.relative(), sum.cosine(), winners_.agreement()};
}

// Held to its own size, a slice that is near 0 by chance would always be lost. So that is only for
// one that varies, and has either gone flat or is in another unit than the rest.
bool Loss::is_lost(const Sums& slice, const LossLimit& limit) const {
  if (slice.count < kFewestInSlice || slice.count == all_.count) return false;
  if (slice.error() > limit.slice * std::max(slice.size(), all_.size())) return true;
  const bool varies = slice.spread() > std::min(kLeastSpread, all_.size()) ||
                      (slice.are_shares && least_step_ >= kTooCoarseForShares);
  if (!varies || slice.zeros > slice.count / 2) return false;
  return (slice.lowest == slice.highest || slice.size() * kOtherUnit < all_.size()) &&
         slice.error() > limit.slice * slice.size();
}

std::optional<Objection> Loss::lost_slice(const LossLimit& limit) const {
  for (const auto& [axis, slices] : slices_ | std::views::reverse) {
    const auto lost = [&](const Sums& slice) { return is_lost(slice, limit); };
    const auto first = std::ranges::find_if(slices, lost);
    if (first == slices.end()) continue;
    const auto end = std::find_if_not(first, slices.end(), lost);
    std::vector<std::string> indices(axis[0], ":");
    indices[axis[1]] = std::to_string(first - slices.begin());
    if (end - first > 1) indices[axis[1]] += fmt::format(":{}", end - slices.begin());
    return Objection{Cause::SliceLost, fmt::format("{}[{}]", name_, fmt::join(indices, ", "))};
  }
  return std::nullopt;
}

std::optional<Objection> Loss::objection(const LossLimit& limit) const {
  if (has_new_nan_) return Objection{Cause::RoundsToNan, name_};
  Objection too_much{Cause::TooMuchLost, fmt::format("{:g}% of {}", 100 * limit.output, name_)};
  const bool is_past_limit = (other_shapes_ == static_cast<double>(samples_) && samples_ > 0) ||
                             (labels_ > 0 ? other_labels_ > std::round(2 * limit.output * labels_)
                                          : shift().relative > limit.output);
  if (choices_ != Choices::None) {
    const auto [less, more] = std::minmax(squares_.base, squares_.head);
    if (more > 4 * less) return too_much;
    if (choices_ == Choices::Checked || !is_past_limit || limit.output >= 1) return std::nullopt;
    return Objection{Cause::OtherChoices, name_};
  }
  if (is_past_limit) return too_much;
  if (shift().top1.value_or(1) < limit.top1)
    return Objection{Cause::FewAgree, fmt::format("{} is below {:g}%", name_, 100 * limit.top1)};
  if (const auto winner = winners_.only_winner())
    return Objection{Cause::OneClass, fmt::format("{} of {}", *winner, name_)};
  return lost_slice(limit);
}

}  // namespace archdiff::results
