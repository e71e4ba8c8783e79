#include "precision/real_tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/tensor_data.h"
#include "support/checked.h"

namespace archdiff::precision {
namespace {

using namespace graph;

/// Reads matrices column by column. It dequantizes several columns at once, since runs lie in rows.
class ByColumns {
 public:
  ByColumns(std::shared_ptr<const Dequantized> source, std::span<const std::int64_t> dims)
      : source_(std::move(source)), rows_(dims[dims.size() - 2]), columns_(dims.back()) {}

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
    const std::uint64_t left = read_ / rows_ % columns_;
    const std::uint64_t start = read_ - (read_ % (rows_ * columns_));
    height_ = std::min(rows_ - top, kTileNumbers);
    width_ = std::clamp(kTileNumbers / rows_, 1UL, std::min(kTileColumns, columns_ - left));
    values_.resize(height_ * width_);
    steps_.resize(height_ * width_);
    for (std::uint64_t row = 0; row < height_; ++row) {
      source_->read(start + ((top + row) * columns_) + left,
                    RoundedNumbers{values_, steps_}.part(row * width_, width_));
    }
    read_ += height_ * width_;
    column_ = 0;
  }

  std::shared_ptr<const Dequantized> source_;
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

/// The power of two at or below a number's size.
double binade_of(double number) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(number) & 0x7FF0'0000'0000'0000U);
}

Tensor real_tensor(std::span<const std::int64_t> dims, RoundedData data) {
  const Tensor& stored = *data.stored.front();
  const std::uint64_t elements = saturating_product(dims);
  Tensor tensor{DataType::Float, stored.is_weight, dims, elements, elements * sizeof(float)};
  tensor.unknown_fields = stored.unknown_fields;
  if (!std::ranges::all_of(data.stored, &Tensor::has_data)) return tensor;
  // A weight is not read for this. So two that are equal, and stored in other ways, differ in it.
  tensor.fingerprint = stored.fingerprint;
  tensor.data = std::make_shared<const RoundedData>(std::move(data));
  if (!tensor.is_weight) tensor.fingerprint = fingerprint(tensor);
  return tensor;
}

}  // namespace

RoundedReader read_rounded(const Tensor& tensor) {
  if (const RoundedData* rounded = tensor.rounded()) return rounded->open();
  // Converters raise the tiniest numbers of a weight to twice the least one.
  const double least = (tensor.is_weight ? 2 : 1) * precision_of(tensor.type).smallest;
  return [stream = NumberStream(tensor), least,
          relative = precision_of(tensor.type).relative](RoundedNumbers numbers) mutable {
    stream.read(numbers.values);
    std::ranges::transform(numbers.values, numbers.steps.begin(), [=](double value) {
      return std::max(relative * binade_of(value), least);
    });
  };
}

RoundedReader read_rounded(std::shared_ptr<const Dequantized> source,
                           std::span<const std::int64_t> dims, bool is_transposed) {
  if (is_transposed) return ByColumns(std::move(source), dims);
  return [source = std::move(source), next = std::uint64_t{0}](RoundedNumbers numbers) mutable {
    source->read(next, numbers);
    next += numbers.size();
  };
}

Tensor widened(const Tensor& stored) {
  return real_tensor(stored.dims, {.open = [&stored] { return read_rounded(stored); },
                                   .stored = {&stored},
                                   .bits = bit_width(stored.type)});
}

std::optional<Tensor> dequantized(const Model& model, ValueId value, const Quantization& how,
                                  bool is_transposed, Arena& arena) {
  const std::optional<Dequantized> unread = Dequantized::of(model, value, how);
  if (!unread || (is_transposed && how.dims.size() < 2)) return std::nullopt;
  const std::span dims = arena.keep_list(how.dims);
  if (is_transposed) std::swap(dims[dims.size() - 2], dims.back());
  const auto open = [&model, value, how, is_transposed] {
    auto source = std::make_shared<Dequantized>(*Dequantized::of(model, value, how));
    source->load();
    return read_rounded(std::move(source), how.dims, is_transposed);
  };
  const Hash layout = mix(how.bits, how.axis, how.block, std::bit_cast<Hash>(how.factor),
                          is_transposed ? 1 : 0, how.input_scale == kNone ? 1 : 0);
  return real_tensor(dims, {open, unread->stored(), layout | 1U, how.bits});
}

bool is_inexact(const Tensor& tensor) {
  return tensor.rounded() != nullptr && !tensor.rounded()->is_exact && !is_too_coarse(tensor);
}

bool is_too_coarse(const Tensor& tensor) {
  const RoundedData* data = tensor.rounded();
  return data != nullptr && !data->is_exact &&
         (data->bits < 8 || (data->bits == 8 && is_floating(data->stored.front()->type)));
}

Tensor shaken(const Tensor& tensor, Hash key) {
  const auto shake = [key, is_weight = tensor.is_weight](std::uint64_t index, double& value,
                                                         double step) {
    // The errors of a weight's many numbers partly cancel. And a constant such as 0.5, 3 or an
    // epsilon below its type's range was not merely rounded.
    const bool is_plain = std::fmod(value, binade_of(value) / 4) == 0 || step > std::abs(value) / 8;
    const double share = is_weight ? 1.0 / 16 : is_plain ? 0 : 1.0 / 4;
    const Hash random = mix(key, index) >> 8U;
    const double size = 0.5 + (static_cast<double>(random / 2 % 256) / 256);
    if (std::isfinite(value) && value != 0)
      value += (random % 2 == 0 ? size : -size) * share * step;
  };
  RoundedData data = *tensor.rounded();
  data.open = [open = data.open, shake]() -> RoundedReader {
    return [read = open(), shake, next = std::uint64_t{0}](RoundedNumbers numbers) mutable {
      read(numbers);
      for (std::size_t i = 0; i < numbers.size(); ++i)
        shake(next++, numbers.values[i], numbers.steps[i]);
    };
  };
  Tensor moved = tensor;
  moved.data = std::make_shared<const RoundedData>(std::move(data));
  return moved;
}

}  // namespace archdiff::precision
