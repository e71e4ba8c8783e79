#include "graph/converted_distance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "graph/dequantized.h"
#include "graph/numbers.h"
#include "graph/quantization.h"
#include "graph/vector_loops.h"
#include "support/checked.h"

namespace archdiff::graph {
namespace {

/// Converters to float16 clamp at 65,504 or at this.
constexpr double kLowestClamp = 1e4;

constexpr std::uint64_t kSampleNumbers = 1U << 16U;

using Dims = std::vector<std::int64_t>;

bool holds_numbers(const Tensor& tensor) {
  return tensor.has_data() && bit_width(tensor.type) > 0 && !is_complex(tensor.type) &&
         (tensor.sparse() == nullptr || tensor.bytes <= kMaxHeldBytes);
}

/// Each call fills its argument with a tensor's next numbers.
using Reader = std::move_only_function<void(RoundedNumbers)>;

Reader as_stored(const Tensor& tensor) {
  return [stream = NumberStream(tensor),
          precision = precision_of(tensor.type)](RoundedNumbers numbers) mutable {
    stream.read(numbers.values);
    std::ranges::transform(numbers.values, numbers.steps.begin(), [precision](double value) {
      return std::max(precision.relative * std::abs(value), 2 * precision.smallest);
    });
  };
}

Reader by_rows(const Dequantized& source) {
  return [&source, next = std::uint64_t{0}](RoundedNumbers numbers) mutable {
    source.read(next, numbers);
    next += numbers.size();
  };
}

/// Reads a matrix column by column. It dequantizes several columns at once, since runs lie in rows.
class ByColumns {
 public:
  ByColumns(const Dequantized& source, const Dims& dims)
      : source_(source), rows_(dims[0]), columns_(dims[1]) {}

  void operator()(RoundedNumbers numbers) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (column_ == width_) read_tile();
      numbers.values[i] = values_[(row_ * width_) + column_];
      numbers.steps[i] = steps_[(row_ * width_) + column_];
      if (++row_ < height_) continue;
      row_ = 0;
      ++column_;
    }
  }

 private:
  static constexpr std::uint64_t kTileNumbers = 1U << 20U;
  static constexpr std::uint64_t kTileColumns = 32;

  /// Whole columns, or a part of a single one that is too long.
  void read_tile() {
    const std::uint64_t top = read_ % rows_;
    const std::uint64_t left = read_ / rows_;
    height_ = std::min(rows_ - top, kTileNumbers);
    width_ = std::clamp(kTileNumbers / rows_, 1UL, std::min(kTileColumns, columns_ - left));
    values_.resize(height_ * width_);
    steps_.resize(height_ * width_);
    for (std::uint64_t row = 0; row < height_; ++row) {
      source_.read(((top + row) * columns_) + left,
                   RoundedNumbers{values_, steps_}.part(row * width_, width_));
    }
    read_ += height_ * width_;
    column_ = 0;
  }

  const Dequantized& source_;
  std::uint64_t rows_;
  std::uint64_t columns_;
  std::uint64_t read_ = 0;  // numbers, in all tiles so far
  // The tile, and the place of its next number.
  std::vector<double> values_;
  std::vector<double> steps_;
  std::uint64_t height_ = 0;
  std::uint64_t width_ = 0;
  std::uint64_t row_ = 0;
  std::uint64_t column_ = 0;
};

/// Counts as differing only what neither rounding nor clamping explains.
class ConvertedDistance {
 public:
  /// `largest` is the most that the narrower type holds.
  ConvertedDistance(std::uint64_t elements, Reader first, Reader second, double largest = INFINITY)
      : largest_(largest), counts_{elements} {
    std::array<std::array<double, kBlockNumbers>, 4> blocks;
    for (std::uint64_t done = 0; done < elements; done += kBlockNumbers) {
      const std::size_t count = std::min(kBlockNumbers, elements - done);
      const RoundedNumbers before = RoundedNumbers{blocks[0], blocks[1]}.part(0, count);
      const RoundedNumbers after = RoundedNumbers{blocks[2], blocks[3]}.part(0, count);
      first(before);
      second(after);
      add_block(before, after);
    }
    counts_.rounded = counts_.differing == 0;
  }

  Distance distance() const { return sum_.complete(counts_); }
  double growth() const { return sum_.growth(); }

 private:
  void add_block(RoundedNumbers before, RoundedNumbers after) {
    if (const auto sums = sum_pairs(before.values, after.values);
        sums && sums->largest + sums->max_abs <= largest_) {
      sum_.add(*sums);
      counts_.differing += count_apart(before, after);
      return;
    }
    for (std::size_t i = 0; i < before.size(); ++i)
      add_one(before.values[i], after.values[i], before.steps[i] + after.steps[i]);
  }

  void add_one(double before, double after, double allowed) {
    if (is_clamped(before, after)) return;
    if (sum_.add(before, after)) {
      counts_.differing += std::abs(after - before) > allowed ? 1 : 0;
    } else if (before != after && !(std::isnan(before) && std::isnan(after))) {
      ++counts_.non_finite;
      ++counts_.differing;
    }
  }

  bool is_clamped(double before, double after) const {
    const auto [less, more] = std::minmax({std::abs(before), std::abs(after)});
    return std::isfinite(before) && std::isfinite(after) && more > largest_ && less <= largest_ &&
           less >= std::min(largest_, kLowestClamp) && before * after > 0;
  }

  double largest_;
  Distance counts_;
  DistanceSum sum_;
};

}  // namespace

std::optional<Distance> converted_distance(const Tensor& first, const Tensor& second) {
  if (!same_shape(first, second) || !holds_numbers(first) || !holds_numbers(second))
    return std::nullopt;
  const double largest =
      std::min(precision_of(first.type).largest, precision_of(second.type).largest);
  return ConvertedDistance(first.elements, as_stored(first), as_stored(second),
                           largest > 0 ? largest : INFINITY)
      .distance();
}

std::optional<Distance> converted_distance(const Model& first_model, ValueId first,
                                           const Model& second_model, ValueId second) {
  const Tensor& stored = first_model.tensor_of(first);
  const auto first_how = quantization_of(first_model, first);
  const auto second_how = quantization_of(second_model, second);
  if (!second_how) {
    return first_how ? converted_distance(second_model, second, first_model, first)
                     : converted_distance(stored, second_model.tensor_of(second));
  }

  auto quantized = Dequantized::of(second_model, second, *second_how);
  const auto other = first_how ? Dequantized::of(first_model, first, *first_how) : std::nullopt;
  if (!quantized || !holds_numbers(stored) || (first_how && !other)) return std::nullopt;

  const Dims& dims = second_how->dims;
  const Dims other_dims = first_how ? first_how->dims : stored.copy_dims();
  const auto measure = [&](bool transposed, std::uint64_t count) {
    const auto compare = [&] {
      return ConvertedDistance(count, other ? by_rows(*other) : as_stored(stored),
                               transposed ? ByColumns(*quantized, dims) : by_rows(*quantized));
    };
    if (second_how->lacks_factor || (first_how && first_how->lacks_factor)) {
      quantized->set_factor(1);
      if (const double growth = compare().growth(); growth > 0) quantized->set_factor(1 / growth);
    }
    return compare().distance();
  };
  const std::uint64_t elements = saturating_product(dims);
  std::optional<Distance> nearest;
  if (dims == other_dims) nearest = measure(false, elements);
  if (dims.size() != 2 || other_dims != Dims{dims[1], dims[0]} || (nearest && nearest->rounded))
    return nearest;
  // A square matrix fits both ways. Reading by columns is slow, so its start has to look promising.
  if (nearest && elements > kSampleNumbers) {
    const Distance start = measure(true, kSampleNumbers);
    if (!start.rounded && start.relative > 0.9 * nearest->relative) return nearest;
  }
  const Distance found = measure(true, elements);
  if (!nearest || found.relative < nearest->relative) nearest = found;
  return nearest;
}

}  // namespace archdiff::graph
