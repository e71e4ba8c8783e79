#pragma once

#include <span>

#include "graph/distance.h"
#include "runtime/array.h"
#include "trials/trial.h"

// The one comparison of values.
namespace archdiff::results {

/// An element may be off by `floor + relative × (its size + that of its neighbours)`.
struct Tolerance {
  double relative = 1e-4;  // more, where both types are coarser
  double floor = 0;
  double loss = 0;  // or all together may be off by this much, in the Euclidean norm
  /// As the user wrote it: neighbours, types and base's NaNs excuse nothing.
  bool is_literal = false;
  bool is_score = false;    // so one huge negative number is as good as another
  bool knows_masks = true;  // but not where the scores themselves are that large
  bool skips_overflow = false;
  std::vector<trials::Padded> padded;  // finite numbers there may differ
  /// How far rounding alone moves each element.
  const runtime::Result* noise = nullptr;
};

/// How far two results are apart. The distances leave out what is excused, or not finite.
struct Gap {
  bool has_same_shape = true;
  bool agrees = true;
  std::uint64_t new_nans = 0;
  std::uint64_t new_infinities = 0;
  std::uint64_t mismatches = 0;  // other elements that differ and have no distance
  double max_relative = 0;
  graph::DistanceSum distance;
};

/// Whether an element does not count, whatever its error.
bool is_excused(const Tolerance& tolerance, const infer::Dims& dims, std::size_t index, double was,
                double now);

Gap gap_between(const runtime::Result& base, const runtime::Result& head,
                const Tolerance& tolerance);
/// As Gap::agrees, but it stops at the first element that does not.
bool agree(const runtime::Result& base, const runtime::Result& head, const Tolerance& tolerance);

/// Whether any of `others` has the numbers of `result` in their order, in whichever shape.
bool occurs_in(const runtime::Result& result, const runtime::Values& others,
               const Tolerance& tolerance);

bool have_same_shape(const runtime::Result& base, const runtime::Result& head);

/// False where all its numbers are as low as a mask's, and so must be meant.
bool may_hold_masks(const runtime::Result& result);

/// The share of its numbers that are NaN.
double share_of_nans(const runtime::Result& result);

/// What the values of one trial are held to.
struct Standard {
  const trials::Subject& subject;
  Tolerance tolerance;
  runtime::Values noise;  // by base's value

  /// Raises the noise to what one side's values move by in a run that is as good.
  void add_noise(std::span<const trials::ValuePair> exits, const runtime::Values& own,
                 const runtime::Values& moved, Side side = Side::Base);

  Tolerance tolerance_for(trials::ValuePair value) const;
  /// False if a side lacks it.
  bool agrees(trials::ValuePair value, const Sides<runtime::Values>& values) const;
  bool agrees(std::span<const trials::ValuePair> exits, const Sides<runtime::Values>& values) const;
};

}  // namespace archdiff::results
