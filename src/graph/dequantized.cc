#include "graph/dequantized.h"

#include <algorithm>
#include <cmath>

#include "graph/tensor_data.h"
#include "support/checked.h"

namespace archdiff::graph {
namespace {

/// Empty if `value` is computed.
std::vector<double> numbers_or(const Model& model, ValueId value, std::vector<double> fallback) {
  if (value == kNone) return fallback;
  const Tensor* tensor = model.constant(value);
  if (tensor == nullptr) return {};
  return read_numbers(*tensor, kMaxHeldBytes / 8).value_or(std::vector<double>());
}

}  // namespace

std::optional<Dequantized> Dequantized::of(const Model& model, ValueId value,
                                           const Quantization& how) {
  const Tensor& tensor = model.tensor_of(value);
  if (!how.is_linear || is_complex(tensor.type)) return std::nullopt;
  Dequantized result(how, tensor.type, read_bytes(tensor, kMaxHeldBytes).value_or(""));
  if (!result.read_parameters(model)) return std::nullopt;
  return result;
}

Dequantized::Dequantized(const Quantization& how, DataType type, std::string bytes)
    : how_(how),
      type_(type),
      precision_(precision_of(type)),
      decoder_(type, how.bits),
      bytes_(std::move(bytes)) {}

bool Dequantized::read_parameters(const Model& model) {
  const std::uint64_t elements = saturating_product(how_.dims);
  const std::uint64_t stored = bytes_.size() * 8 / how_.bits;
  if (elements == 0 || elements > stored || how_.block < 0) return false;
  const bool has_blocks_in_rows =
      type_ == DataType::Uint8 && how_.block > 0 && !model.traits_of(how_.reader).bits.empty();
  columns_ = has_blocks_in_rows && !how_.dims.empty() ? how_.dims.back() : elements;
  pitch_ = stored / (elements / columns_);  // a row's last block may be padded
  if (how_.axis < how_.dims.size()) {
    length_ = how_.dims[how_.axis];
    inner_ = saturating_product(std::span(how_.dims).subspan(how_.axis + 1));
  }
  outer_ = elements / length_ / inner_;

  scales_ = numbers_or(model, how_.scale, how_.lacks_factor ? Values{1} : Values{});
  zero_points_ =
      numbers_or(model, how_.zero_point,
                 {has_blocks_in_rows ? std::ldexp(0.5, static_cast<int>(how_.bits)) : 0});
  if (const Tensor* zero_point = model.constant(how_.zero_point);
      how_.bits < bit_width(type_) && zero_point != nullptr && zero_point->type == type_) {
    const std::string packed = read_bytes(*zero_point, kMaxHeldBytes / 32).value_or("");
    zero_points_.resize(packed.size() * 8 / how_.bits);
    decoder_.decode(packed, 0, zero_points_);
  }
  const Values input_scale = numbers_or(model, how_.input_scale, {1});
  if (input_scale.size() != 1 || !fits(scales_) || !fits(zero_points_)) return false;
  for (double& scale : scales_) scale *= input_scale.front();

  if (scales_.size() == 1 && zero_points_.size() == 1) {  // then the axis need not end a run
    outer_ = length_ = 1;
    inner_ = elements;
  }
  return true;
}

bool Dequantized::fits(const Values& parameter) const {
  if (parameter.size() == 1) return true;
  if (how_.block == 0) return parameter.size() == length_;
  return parameter.size() / outer_ / inner_ > (length_ - 1) / how_.block;
}

void Dequantized::read(std::uint64_t index, RoundedNumbers numbers) const {
  for (std::size_t done = 0; done < numbers.size();)
    done += read_run(index + done, numbers.part(done, numbers.size() - done));
}

/// Reads as far as each parameter stays the same or moves on by one, and returns how far that is.
std::size_t Dequantized::read_run(std::uint64_t index, RoundedNumbers numbers) const {
  const std::uint64_t inner = index % inner_;
  const std::uint64_t along = index / inner_ % length_;
  const std::uint64_t outer = index / inner_ / length_;
  const auto block = static_cast<std::uint64_t>(how_.block);
  std::size_t count = std::min(numbers.size(), columns_ - (index % columns_));
  count = std::min(count, inner_ > 1 ? inner_ - inner : length_ - along);
  if (inner_ == 1 && block > 0) count = std::min(count, block - (along % block));

  const auto in_run = [&](const Values& parameter) {
    const std::span all(parameter);
    if (all.size() == 1) return all;
    if (block == 0) return all.subspan(along, inner_ == 1 ? count : 1);
    const std::uint64_t blocks = all.size() / (outer_ * inner_);
    return all.subspan((((outer * blocks) + (along / block)) * inner_) + inner,
                       inner_ == 1 ? 1 : count);
  };
  const std::span scales = in_run(scales_);
  const std::span zero_points = in_run(zero_points_);

  const auto [values, steps] = numbers.part(0, count);
  decoder_.decode(bytes_, (index / columns_ * pitch_) + (index % columns_), values);
  const double slack = how_.lacks_factor ? 2 : 1.01;
  const double least_step = is_floating(type_) ? precision_.smallest : 1;
  const double relative_step = precision_.relative;
  const auto convert = [&, factor = factor_](auto scale_at, auto zero_point_at) {
    for (std::size_t i = 0; i < count; ++i) {
      const double scale = scale_at(i) * factor;
      steps[i] =
          slack * std::max(relative_step * std::abs(values[i]), least_step) * std::abs(scale);
      values[i] = (values[i] - zero_point_at(i)) * scale;
    }
  };
  // A loop of its own for each case, so that the compiler can use vectors.
  const auto with = [](std::span<const double> parameter, auto use) {
    if (parameter.size() == 1) return use([one = parameter[0]](std::size_t) { return one; });
    return use([parameter](std::size_t i) { return parameter[i]; });
  };
  with(scales, [&](auto scale_at) {
    with(zero_points, [&](auto zero_point_at) { convert(scale_at, zero_point_at); });
  });
  return count;
}

}  // namespace archdiff::graph
