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

/// All that a distance needs to know of pairs of numbers.
struct PairSums {
  double max_abs = 0;  // of a difference
  double largest = 0;  // of the first numbers, without their signs
  // Sums of squares.
  double moved = 0;
  double first = 0;
  double second = 0;

  static PairSums of(double before, double after) {
    const double change = after - before;
    return {std::abs(change), std::abs(before), change * change, before * before, after * after};
  }
  void operator+=(const PairSums& more) {
    max_abs = std::max(max_abs, more.max_abs);
    largest = std::max(largest, more.largest);
    moved += more.moved;
    first += more.first;
    second += more.second;
  }
};

class DistanceSum {
 public:
  /// False, and nothing is added, unless both are finite.
  bool add(double first, double second) {
    if (!std::isfinite(first) || !std::isfinite(second)) return false;
    add(PairSums::of(first, second));
    return true;
  }
  void add(const PairSums& sums) { sums_ += sums; }

  double max_abs() const { return std::min(sums_.max_abs, std::numeric_limits<double>::max()); }
  /// Of the first list.
  double largest() const { return sums_.largest; }
  double relative() const {
    return finite_or_zero(std::sqrt(sums_.moved / std::max(sums_.first, sums_.second)));
  }
  double cosine() const {
    return finite_or_zero((sums_.first + sums_.second - sums_.moved) /
                          (2 * std::sqrt(sums_.first * sums_.second)));
  }
  /// The second list's norm over the first's.
  double growth() const { return finite_or_zero(std::sqrt(sums_.second / sums_.first)); }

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

  PairSums sums_;
};

}  // namespace archdiff::graph
