#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "graph/data_type.h"
#include "graph/distance.h"

// The loops that every weight passes through, with the widest vector instructions that the
// processor has. Their results are the same to the bit on every processor.
namespace archdiff::graph {

/// Fills `numbers` from as many elements of `bytes`. `type` is float32, float16 or bfloat16.
void widen_floats(DataType type, std::string_view bytes, std::span<double> numbers);

/// Of two lists of one length. Nothing if a number, or a sum, is not finite.
std::optional<PairSums> sum_pairs(std::span<const double> first, std::span<const double> second);

/// The elements whose bits differ. `width` is a power of two, at most 64.
std::uint64_t count_unequal(std::string_view first, std::string_view second, unsigned width);

/// The places where two lists are further apart than `allowed` says there.
std::uint64_t count_apart(std::span<const double> first, std::span<const double> second,
                          std::span<const double> allowed);

}  // namespace archdiff::graph
