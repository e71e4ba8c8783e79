#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/model.h"
#include "graph/numbers.h"
#include "graph/rounded_data.h"
#include "precision/quantization.h"

namespace archdiff::precision {

/// The most bytes of a tensor that is held whole, or expanded, to be compared.
inline constexpr std::uint64_t kMaxHeldBytes = std::uint64_t{2} << 30U;

/// The real numbers of a quantized tensor, in any order.
class Dequantized {
 public:
  /// Nothing if a parameter is computed, or does not fit. No values are read yet.
  static std::optional<Dequantized> of(const Model& model, ValueId value, const Quantization& how);

  /// The integers, and then those of its parameters that it has.
  std::vector<const Tensor*> stored() const;

  /// False if some have no values.
  bool load();

  /// For Quantization::lacks_factor.
  void set_factor(double factor) { factor_ = factor; }

  /// After load(): fills `numbers` with those from `index` on, in the order of Quantization::dims.
  void read(std::uint64_t index, graph::RoundedNumbers numbers) const;

 private:
  using Values = std::vector<double>;

  Dequantized(const Model& model, ValueId value, const Quantization& how);

  bool lay_out(const Model& model);
  bool fits(std::uint64_t parameters) const;
  bool has_packed_zero_points() const;
  std::size_t read_run(std::uint64_t index, graph::RoundedNumbers numbers) const;

  Quantization how_;
  const Tensor* integers_;
  const Tensor* scale_;
  const Tensor* input_scale_;
  const Tensor* zero_point_;
  graph::Precision precision_;
  graph::Decoder decoder_;
  bool has_blocks_in_rows_ = false;
  std::string bytes_;
  Values scales_;
  Values zero_points_;
  double factor_ = 1;

  // A row of so many numbers is stored in so many, if it is padded.
  std::uint64_t columns_ = 1;
  std::uint64_t pitch_ = 1;
  // The numbers before the axis, along it, and after it.
  std::uint64_t outer_ = 1;
  std::uint64_t length_ = 1;
  std::uint64_t inner_ = 1;
};

}  // namespace archdiff::precision
