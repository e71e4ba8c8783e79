#include "graph/converted_distance.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/quantization.h"
#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "graph/tensor_stream.h"
#include "support/checked.h"

namespace archdiff::graph {
namespace {

/// Of a tensor that has to be held whole, or expanded.
constexpr std::uint64_t kMaxBytes = std::uint64_t{2} << 30U;
/// Converters to float16 clamp at 65,504 or at this.
constexpr double kLowestClamp = 1e4;

struct Number {
  double value = 0;
  double step = 0;  // to the next number that could have been stored
};

using Dims = std::vector<std::int64_t>;

std::uint64_t count(std::span<const std::int64_t> dims) {
  return std::ranges::fold_left(dims, 1U, saturating_multiply);
}

bool holds_numbers(const Tensor& tensor) {
  return tensor.has_data() && bit_width(tensor.type) > 0 && !is_complex(tensor.type) &&
         (tensor.sparse() == nullptr || tensor.bytes <= kMaxBytes);
}

/// Gives a tensor's elements one after the other.
class StoredNumbers {
 public:
  explicit StoredNumbers(const Tensor& tensor)
      : stream_(tensor),
        type_(tensor.type),
        width_(bit_width(type_)),
        precision_(precision_of(type_)) {}

  Number operator()() {
    if (next_ * width_ == chunk_.size() * 8) {
      chunk_ = stream_.next();
      next_ = 0;
    }
    const double value = to_double(type_, bits_at(chunk_, next_++, width_));
    return {value, std::max(precision_.relative * std::abs(value), 2 * precision_.smallest)};
  }

 private:
  TensorStream stream_;
  DataType type_;
  unsigned width_;
  Precision precision_;
  std::string_view chunk_;
  std::size_t next_ = 0;
};

/// The real numbers of a quantized tensor, in any order.
class Dequantized {
 public:
  /// Nothing if a parameter is computed, or does not fit.
  static std::optional<Dequantized> read(const Model& model, ValueId value,
                                         const Quantization& how) {
    const Tensor& tensor = *model.constant(value);
    auto bytes = read_bytes(tensor, kMaxBytes);
    Dequantized result(how, tensor.type, std::move(bytes).value_or(""));
    if (!how.is_linear || result.bytes_.empty() || !result.read_parameters(model))
      return std::nullopt;
    return result;
  }

  void set_factor(double factor) { factor_ = factor; }

  Number at(std::uint64_t index) const {
    const std::uint64_t along = index / inner_ % length_;
    const std::uint64_t outer = index / inner_ / length_;
    const auto parameter = [&](const Values& values) {
      if (values.size() == 1) return values.front();
      if (how_.block == 0) return values[along];
      return values[(((outer * (values.size() / outer_ / inner_)) + (along / how_.block)) *
                     inner_) +
                    (index % inner_)];
    };
    const std::uint64_t stored = (index / columns_ * pitch_) + (index % columns_);
    const double number = to_double(type_, bits_at(bytes_, stored, how_.bits));
    const double scale = parameter(scales_) * factor_;
    const double steps = is_floating(type_)
                             ? std::max(precision_.relative * std::abs(number), precision_.smallest)
                             : 1;
    return {(number - parameter(zero_points_)) * scale,
            (how_.lacks_factor ? 2 : 1.01) * steps * std::abs(scale)};
  }

 private:
  using Values = std::vector<double>;

  Dequantized(Quantization how, DataType type, std::string bytes)
      : how_(std::move(how)),
        type_(type),
        precision_(precision_of(type)),
        bytes_(std::move(bytes)) {}

  bool read_parameters(const Model& model) {
    const std::uint64_t elements = count(how_.dims);
    const std::uint64_t stored = bytes_.size() * 8 / how_.bits;
    if (elements == 0 || elements > stored || how_.block < 0) return false;
    const bool packed = how_.bits < bit_width(type_);
    const bool has_blocks_in_rows =
        type_ == DataType::Uint8 && how_.block > 0 && !model.traits_of(how_.reader).bits.empty();
    columns_ = how_.dims.empty() ? 1 : how_.dims.back();
    pitch_ =
        has_blocks_in_rows ? stored / (elements / columns_) : columns_;  // the last may be padded
    if (how_.axis < how_.dims.size()) {
      length_ = how_.dims[how_.axis];
      inner_ = count(std::span(how_.dims).subspan(how_.axis + 1));
      outer_ = elements / length_ / inner_;
    }

    scales_ = values_of(model, how_.scale, how_.lacks_factor ? Values{1} : Values{});
    zero_points_ =
        values_of(model, how_.zero_point,
                  {has_blocks_in_rows ? std::ldexp(0.5, static_cast<int>(how_.bits)) : 0});
    if (const Tensor* zero_point = model.constant(how_.zero_point);
        packed && zero_point != nullptr && zero_point->type == type_) {
      const std::string bytes = read_bytes(*zero_point, kMaxBytes / 32).value_or("");
      zero_points_.resize(bytes.size() * 8 / how_.bits);
      for (std::size_t i = 0; i < zero_points_.size(); ++i)
        zero_points_[i] = static_cast<double>(bits_at(bytes, i, how_.bits));
    }
    const Values input_scale = values_of(model, how_.input_scale, {1});
    if (input_scale.size() != 1) return false;
    for (double& scale : scales_) scale *= input_scale.front();
    return fits(scales_) && fits(zero_points_);
  }

  static Values values_of(const Model& model, ValueId value, Values fallback) {
    if (value == kNone) return fallback;
    const Tensor* tensor = model.constant(value);
    return tensor == nullptr ? Values() : read_numbers(*tensor, kMaxBytes / 8).value_or(Values());
  }

  bool fits(const Values& values) const {
    if (values.size() == 1) return true;
    if (how_.block == 0) return values.size() == length_;
    return values.size() / outer_ / inner_ > (length_ - 1) / how_.block;
  }

  Quantization how_;
  DataType type_;
  Precision precision_;
  std::string bytes_;
  Values scales_;
  Values zero_points_;
  double factor_ = 1;
  std::uint64_t columns_ = 1;
  std::uint64_t pitch_ = 1;
  // The elements before the axis, along it, and after it.
  std::uint64_t outer_ = 1;
  std::uint64_t length_ = 1;
  std::uint64_t inner_ = 1;
};

struct Compared {
  Distance distance;
  double growth = 0;
};

/// `largest` is the most that the narrower type holds.
Compared compare(std::uint64_t elements, auto first, auto second, double largest = INFINITY) {
  DistanceSum sum;
  Distance counts{elements};
  for (std::uint64_t i = 0; i < elements; ++i) {
    const Number before = first();
    const Number after = second();
    const auto [less, more] = std::minmax({std::abs(before.value), std::abs(after.value)});
    const bool finite = std::isfinite(before.value) && std::isfinite(after.value);
    const bool clamped = finite && more > largest && less <= largest &&
                         less >= std::min(largest, kLowestClamp) && before.value * after.value > 0;
    if (clamped || before.value == after.value ||
        (std::isnan(before.value) && std::isnan(after.value))) {
      if (!clamped) sum.add(before.value, after.value);
    } else if (!sum.add(before.value, after.value)) {
      ++counts.non_finite;
      ++counts.differing;
    } else if (std::abs(after.value - before.value) > before.step + after.step) {
      ++counts.differing;
    }
  }
  counts.rounded = counts.differing == 0;
  return {sum.complete(counts), sum.growth()};
}

/// Reads `source`, which is a matrix of `columns` if they are given, column by column.
auto in_order(const Dequantized& source, std::uint64_t rows = 1, std::uint64_t columns = 0) {
  return [&source, rows, columns, next = std::uint64_t{0}]() mutable {
    const std::uint64_t index = next++;
    return source.at(columns == 0 ? index : (index % rows * columns) + (index / rows));
  };
}

}  // namespace

std::optional<Distance> converted_distance(const Tensor& first, const Tensor& second) {
  if (first.dims != second.dims || !holds_numbers(first) || !holds_numbers(second))
    return std::nullopt;
  const double largest =
      std::min(precision_of(first.type).largest, precision_of(second.type).largest);
  return compare(first.elements, StoredNumbers(first), StoredNumbers(second),
                 largest > 0 ? largest : INFINITY)
      .distance;
}

std::optional<Distance> converted_distance(const Model& first_model, ValueId first,
                                           const Model& second_model, ValueId second) {
  const Tensor& stored = first_model.tensors[first_model.values[first].tensor];
  const auto first_how = quantization_of(first_model, first);
  const auto second_how = quantization_of(second_model, second);
  if (!second_how) {
    return first_how ? converted_distance(second_model, second, first_model, first)
                     : converted_distance(stored,
                                          second_model.tensors[second_model.values[second].tensor]);
  }

  auto quantized = Dequantized::read(second_model, second, *second_how);
  const auto other = first_how ? Dequantized::read(first_model, first, *first_how) : std::nullopt;
  if (!quantized || !holds_numbers(stored) || (first_how && !other)) return std::nullopt;

  const Dims& dims = second_how->dims;
  const Dims& other_dims = first_how ? first_how->dims : stored.dims;
  const auto measure = [&](bool transposed) {
    const auto numbers = transposed ? in_order(*quantized, dims[0], dims[1]) : in_order(*quantized);
    return other ? compare(count(dims), in_order(*other), numbers)
                 : compare(count(dims), StoredNumbers(stored), numbers);
  };
  std::optional<Distance> nearest;
  for (const bool transposed : {false, true}) {
    const bool fits =
        transposed ? dims.size() == 2 && other_dims == Dims{dims[1], dims[0]} : dims == other_dims;
    if (!fits || (nearest && nearest->rounded)) continue;
    if (second_how->lacks_factor || (first_how && first_how->lacks_factor)) {
      quantized->set_factor(1);
      if (const double growth = measure(transposed).growth; growth > 0)
        quantized->set_factor(1 / growth);
    }
    const Distance found = measure(transposed).distance;
    if (!nearest || found.relative < nearest->relative) nearest = found;
  }
  return nearest;
}

}  // namespace archdiff::graph
