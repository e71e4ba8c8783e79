#include "precision/dequantized.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "graph/tensor_data.h"
#include "graph/vector_loops.h"
#include "support/checked.h"

namespace archdiff::precision {
using namespace graph;

std::optional<Dequantized> Dequantized::of(const Model& model, ValueId value,
                                           const Quantization& how) {
  const auto is_computed = [&](ValueId each) {
    return each != kNone && model.constant(each) == nullptr;
  };
  if (!how.is_linear || (how.scale == kNone && !how.lacks_factor) ||
      std::ranges::any_of(std::array{how.scale, how.input_scale, how.zero_point}, is_computed))
    return std::nullopt;
  Dequantized result(model, value, how);
  if (!result.lay_out(model)) return std::nullopt;
  return result;
}

Dequantized::Dequantized(const Model& model, ValueId value, const Quantization& how)
    : how_(how),
      integers_(&model.tensor_of(value)),
      scale_(model.constant(how.scale)),
      input_scale_(model.constant(how.input_scale)),
      zero_point_(model.constant(how.zero_point)),
      precision_(precision_of(integers_->type)),
      decoder_(integers_->type, how.bits) {}

std::vector<const Tensor*> Dequantized::stored() const {
  std::vector tensors{integers_, scale_, input_scale_, zero_point_};
  std::erase(tensors, nullptr);
  return tensors;
}

bool Dequantized::has_packed_zero_points() const {
  return how_.bits < bit_width(integers_->type) && zero_point_ != nullptr &&
         zero_point_->type == integers_->type;
}

bool Dequantized::lay_out(const Model& model) {
  const auto is_readable = [&](const Tensor* tensor) {
    return bit_width(tensor->type) > 0 && !is_complex(tensor->type) &&
           (tensor == integers_ ? tensor->bytes : tensor->elements * 8) <= kMaxHeldBytes;
  };
  const std::uint64_t elements = saturating_product(how_.dims);
  const std::uint64_t held = integers_->bytes * 8 / how_.bits;
  if (!std::ranges::all_of(stored(), is_readable) || elements == 0 || elements > held ||
      how_.block < 0)
    return false;
  has_blocks_in_rows_ = integers_->type == DataType::Uint8 && how_.block > 0 &&
                        !model.traits_of(how_.reader).bits.empty();
  columns_ = has_blocks_in_rows_ && !how_.dims.empty() ? how_.dims.back() : elements;
  pitch_ = held / (elements / columns_);  // a row's last block may be padded
  if (how_.axis < how_.dims.size()) {
    length_ = how_.dims[how_.axis];
    inner_ = saturating_product(std::span(how_.dims).subspan(how_.axis + 1));
  }
  outer_ = elements / length_ / inner_;

  const auto count = [](const Tensor* tensor) { return tensor == nullptr ? 1 : tensor->elements; };
  const std::uint64_t zero_points =
      has_packed_zero_points() ? zero_point_->bytes * 8 / how_.bits : count(zero_point_);
  if (count(input_scale_) != 1 || !fits(count(scale_)) || !fits(zero_points)) return false;
  if (count(scale_) == 1 && zero_points == 1) {  // then the axis need not end a run
    outer_ = length_ = 1;
    inner_ = elements;
  }
  return true;
}

bool Dequantized::fits(std::uint64_t parameters) const {
  if (parameters == 1) return true;
  if (how_.block == 0) return parameters == length_;
  return parameters / outer_ / inner_ > (length_ - 1) / how_.block;
}

bool Dequantized::load() {
  if (!std::ranges::all_of(stored(), &Tensor::has_data)) return false;
  const auto numbers_or = [](const Tensor* tensor, double fallback) {
    return tensor == nullptr ? Values{fallback} : numbers_of(tensor, kMaxHeldBytes);
  };
  bytes_ = read_all(*integers_);
  scales_ = numbers_or(scale_, 1);
  const double factor = how_.factor * numbers_or(input_scale_, 1).front();
  for (double& scale : scales_) scale *= factor;
  if (has_packed_zero_points()) {
    zero_points_.resize(zero_point_->bytes * 8 / how_.bits);
    decoder_.decode(read_all(*zero_point_), 0, zero_points_);
  } else {
    zero_points_ = numbers_or(
        zero_point_, has_blocks_in_rows_ ? std::ldexp(0.5, static_cast<int>(how_.bits)) : 0);
  }
  return true;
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
              .least_step = slack * (is_floating(integers_->type) ? precision_.smallest : 1),
              .relative_step = slack * precision_.relative},
             numbers.part(0, count));
  return count;
}

}  // namespace archdiff::precision
