#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "graph/data_type.h"
#include "graph/distance.h"
#include "graph/rounded_data.h"

// The loops that every weight passes through, with the widest vector instructions that the
// processor has. Their results are the same to the bit on every processor.
namespace archdiff::graph {

/// Does to_double() for the first elements of `bytes`, which are `width` bits each. Returns how
/// many of `numbers` it has filled: the last few are left, and all of them for a rare type.
std::size_t widen(DataType type, unsigned width, std::string_view bytes, std::span<double> numbers);

/// Of two lists of one length. Nothing if a number, or a sum, is not finite.
std::optional<PairSums> sum_pairs(std::span<const double> first, std::span<const double> second);

/// Their squares add up within 32 bits.
inline constexpr std::size_t kIntegerBlockBytes = 2'048;

/// Of kIntegerBlockBytes a side, in an integer type of up to 8 bits.
PairSums sum_small_integers(DataType type, std::string_view first, std::string_view second);

/// The elements whose bits differ. `width` is a power of two, at most 64.
std::uint64_t count_unequal(std::string_view first, std::string_view second, unsigned width);

/// The places where two lists are further apart than their steps together.
std::uint64_t count_apart(RoundedNumbers first, RoundedNumbers second);

struct Scaling {
  // Each holds one for every number, or one for all.
  std::span<const double> scales;
  std::span<const double> zero_points;
  double factor = 1;  // on the scales
  // Before it is scaled, a number's step is the larger of these.
  double least_step = 0;
  double relative_step = 0;
};

/// Turns stored values into real ones, and fills in their steps.
void dequantize(const Scaling& scaling, RoundedNumbers numbers);

}  // namespace archdiff::graph
