#include "precision/converted_distance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "graph/numbers.h"
#include "graph/tensor_data.h"
#include "graph/vector_loops.h"
#include "precision/quantization.h"
#include "precision/real_tensor.h"
#include "support/checked.h"

namespace archdiff::precision {
namespace {

using namespace graph;
using Dims = std::vector<std::int64_t>;

/// Converters to float16 clamp at 65,504 or at this.
constexpr double kLowestClamp = 1e4;
constexpr std::uint64_t kSampleNumbers = 1U << 16U;

bool holds_numbers(const Tensor& tensor) {
  return tensor.has_data() && bit_width(tensor.type) > 0 && !is_complex(tensor.type) &&
         (tensor.sparse() == nullptr || tensor.bytes <= kMaxHeldBytes);
}

/// Counts as differing only what neither rounding nor clamping explains.
class ConvertedDistance {
 public:
  /// `narrower` is of the type that holds less.
  ConvertedDistance(std::uint64_t elements, RoundedReader first, RoundedReader second,
                    bool are_weights, Precision narrower = {})
      : are_weights_(are_weights),
        smallest_(narrower.smallest),
        largest_(narrower.largest > 0 ? narrower.largest : INFINITY),
        counts_{elements} {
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
    if (const auto sums = are_weights_ ? sum_pairs(before.values, after.values) : std::nullopt;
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
      // An epsilon or a floor that lay below the type's range has become another.
      const bool underflows =
          !are_weights_ && std::min(std::abs(before), std::abs(after)) < smallest_;
      counts_.differing += std::abs(after - before) > (underflows ? 0 : allowed) ? 1 : 0;
    } else if (before != after && !(std::isnan(before) && std::isnan(after))) {
      ++counts_.non_finite;
      ++counts_.differing;
    }
  }

  bool is_clamped(double before, double after) const {
    const auto [less, more] = std::minmax({std::abs(before), std::abs(after)});
    return std::isfinite(before) && std::isfinite(after) && more > largest_ && less <= largest_ &&
           less >= (are_weights_ ? std::min(largest_, kLowestClamp) : largest_) &&
           before * after > 0;
  }

  bool are_weights_;
  double smallest_;
  double largest_;
  Distance counts_;
  DistanceSum sum_;
};

/// What a tensor was only widened from, or else itself.
const Tensor* as_stored(const Tensor& tensor) {
  const RoundedData* rounded = tensor.rounded();
  return rounded != nullptr && rounded->layout == 0 ? &*rounded->stored.front() : &tensor;
}

std::shared_ptr<Dequantized> loaded(const Model& model, ValueId value, const Quantization& how) {
  std::optional<Dequantized> tensor = Dequantized::of(model, value, how);
  return tensor && tensor->load() ? std::make_shared<Dequantized>(*std::move(tensor)) : nullptr;
}

}  // namespace

std::optional<Distance> converted_distance(const Tensor& first, const Tensor& second) {
  if (!same_shape(first, second) || !holds_numbers(first) || !holds_numbers(second))
    return std::nullopt;
  const Tensor& before = *as_stored(first);
  const Tensor& after = *as_stored(second);
  const bool is_quantized = before.rounded() != nullptr || after.rounded() != nullptr;
  if (before.type == after.type && !is_quantized) return distance(before, after);
  const Precision narrower = std::ranges::min(precision_of(before.type), precision_of(after.type),
                                              {}, &Precision::largest);
  return ConvertedDistance(first.elements, read_rounded(before), read_rounded(after),
                           is_quantized || before.is_weight || after.is_weight, narrower)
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

  const auto quantized = loaded(second_model, second, *second_how);
  const auto other = first_how ? loaded(first_model, first, *first_how) : nullptr;
  if (!quantized || !holds_numbers(stored) || (first_how && !other)) return std::nullopt;

  const Dims& dims = second_how->dims;
  const Dims other_dims = first_how ? first_how->dims : stored.copy_dims();
  const auto measure = [&](bool transposed, std::uint64_t count) {
    const auto compare = [&] {
      return ConvertedDistance(
          count, other ? read_rounded(other, other_dims, false) : read_rounded(stored),
          read_rounded(quantized, dims, transposed), /*are_weights=*/true);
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
  Dims turned = dims;
  if (dims.size() >= 2) std::swap(turned[dims.size() - 2], turned.back());
  if (dims.size() < 2 || other_dims != turned || (nearest && nearest->rounded)) return nearest;
  // A square matrix fits both ways. Reading by columns is slow, so its start has to look promising.
  if (nearest && elements > kSampleNumbers) {
    const Distance start = measure(true, kSampleNumbers);
    if (!start.rounded && start.relative > 0.9 * nearest->relative) return nearest;
  }
  const Distance found = measure(true, elements);
  if (!nearest || found.relative < nearest->relative) nearest = found;
  return nearest;
}

}  // namespace archdiff::precision
