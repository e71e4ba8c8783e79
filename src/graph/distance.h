#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace archdiff::graph {

/// How far two lists of numbers are apart. All but the counts leave out what is not finite.
struct Distance {
  std::uint64_t elements = 0;
  std::uint64_t differing = 0;
  std::uint64_t non_finite = 0;  // differing elements that are NaN or infinite on a side
  double max_abs = 0;
  double relative = 0;  // |second - first| / max(|first|, |second|), in the Euclidean norm
  /// Rounding, a change of type or a quantization explains every difference.
  bool rounded = false;
  /// They are as unlike as two draws from one distribution.
  bool unrelated = false;

  bool operator==(const Distance&) const = default;
};

class DistanceSum {
 public:
  /// False, and nothing is added, unless both are finite.
  bool add(double first, double second) {
    if (!std::isfinite(first) || !std::isfinite(second)) return false;
    max_abs_ = std::max(max_abs_, std::abs(second - first));
    largest_ = std::max(largest_, std::abs(first));
    moved_ += (second - first) * (second - first);
    first_ += first * first;
    second_ += second * second;
    return true;
  }

  double max_abs() const { return std::min(max_abs_, std::numeric_limits<double>::max()); }
  /// Of the first list.
  double largest() const { return largest_; }
  double relative() const { return finite_or_zero(std::sqrt(moved_ / std::max(first_, second_))); }
  double cosine() const {
    return finite_or_zero((first_ + second_ - moved_) / (2 * std::sqrt(first_ * second_)));
  }
  /// The second list's norm over the first's.
  double growth() const { return finite_or_zero(std::sqrt(second_ / first_)); }

  /// `counts` with the distances filled in.
  Distance complete(Distance counts) const {
    counts.max_abs = max_abs();
    counts.relative = relative();
    // Two draws from (0, 1) have a cosine of 0.75.
    counts.unrelated = std::abs(cosine()) < 0.85 && growth() > 0.5 && growth() < 2;
    return counts;
  }

 private:
  static double finite_or_zero(double number) { return std::isfinite(number) ? number : 0; }

  double max_abs_ = 0;
  double largest_ = 0;
  // Sums of squares.
  double moved_ = 0;
  double first_ = 0;
  double second_ = 0;
};

}  // namespace archdiff::graph
