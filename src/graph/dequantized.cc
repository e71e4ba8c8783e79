#include "graph/dequantized.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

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

/// Reads to the end of a row at most, and returns how far that is.
std::size_t Dequantized::read_run(std::uint64_t index, RoundedNumbers numbers) const {
  const std::uint64_t inner = index % inner_;
  const std::uint64_t along = index / inner_ % length_;
  const std::uint64_t outer = index / inner_ / length_;
  const auto block = static_cast<std::uint64_t>(how_.block);
  const std::size_t count = std::min({numbers.size(), kBlockNumbers, columns_ - (index % columns_),
                                      inner_ > 1 ? inner_ - inner : length_ - along});

  using Room = std::array<double, kBlockNumbers>;
  const auto in_run = [&](std::span<const double> all, Room& room) -> std::span<const double> {
    if (all.size() == 1) return all;
    if (block == 0) return all.subspan(along, inner_ == 1 ? count : 1);
    const std::uint64_t blocks = all.size() / (outer_ * inner_);
    all = all.subspan((((outer * blocks) + (along / block)) * inner_) + inner);
    if (inner_ > 1) return all.first(count);
    // The run crosses blocks, so each block's parameter is repeated.
    std::uint64_t length = block - (along % block);
    for (std::size_t done = 0, next = 0; done < count; done += std::exchange(length, block))
      std::fill_n(&room.at(done), std::min(length, count - done), all[next++]);
    return std::span(room).first(count);
  };
  Room scales;
  Room zero_points;
  const double slack = how_.lacks_factor ? 2 : 1.01;
  decoder_.decode(bytes_, (index / columns_ * pitch_) + (index % columns_),
                  numbers.values.first(count));
  dequantize({.scales = in_run(scales_, scales),
              .zero_points = in_run(zero_points_, zero_points),
              .factor = factor_,
              .least_step = slack * (is_floating(type_) ? precision_.smallest : 1),
              .relative_step = slack * precision_.relative},
             numbers.part(0, count));
  return count;
}

}  // namespace archdiff::graph
