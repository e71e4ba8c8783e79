#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/model.h"
#include "graph/numbers.h"
#include "graph/quantization.h"
#include "graph/vector_loops.h"

namespace archdiff::graph {

/// The most bytes of a tensor that is held whole, or expanded, to be compared.
inline constexpr std::uint64_t kMaxHeldBytes = std::uint64_t{2} << 30U;

/// The real numbers of a quantized tensor, in any order.
class Dequantized {
 public:
  /// Nothing if a parameter is computed, or does not fit.
  static std::optional<Dequantized> of(const Model& model, ValueId value, const Quantization& how);

  /// For Quantization::lacks_factor.
  void set_factor(double factor) { factor_ = factor; }

  /// Fills `numbers` with those from `index` on, in the order of Quantization::dims.
  void read(std::uint64_t index, RoundedNumbers numbers) const;

 private:
  using Values = std::vector<double>;

  Dequantized(const Quantization& how, DataType type, std::string bytes);
  bool read_parameters(const Model& model);
  bool fits(const Values& parameter) const;
  std::size_t read_run(std::uint64_t index, RoundedNumbers numbers) const;

  Quantization how_;
  DataType type_;
  Precision precision_;
  Decoder decoder_;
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

}  // namespace archdiff::graph
