#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/enum_names.h"
#include "support/sides.h"

namespace archdiff::results {

/// From best to worst. docs/results.md says what each promises.
enum class Verdict : std::uint8_t { Same, Close, Unknown, Different, Broken };

constexpr auto enum_names(Verdict /*unused*/) {
  return std::to_array<std::string_view>({"same", "close", "unknown", "different", "broken"});
}

/// Why a verdict is neither `same` nor `close`. Each has one row in cause.cc.
enum class Cause : std::uint8_t {
  HeadDoesNotLoad,
  HeadFails,
  HeadOverLimit,
  DataFileLost,

  ValuesDiffer,
  NewNan,
  ShapeDiffers,
  OtherOutput,
  OptimizedDiffers,
  Drift,
  TooMuchLost,
  SliceLost,
  FewAgree,
  OneClass,
  RoundsToNan,
  NewWeights,
  WeightMisplaced,
  OutputGone,

  NotTried,
  NoRuntime,
  Unsupported,
  NoValues,
  Interrupted,
  OutOfTime,
  OutOfMemory,
  BaseFails,
  BothFail,
  BaseNan,
  NoInput,
  InputsMisfit,
  NewInputFails,
  PartFails,
  GivenSizesRefused,
  TooLarge,
  TooManyWindows,
  OverBudget,
  NotSeparable,
  DecisionUnreached,
  SizeUnreached,
  SmallErrors,
  MadeUpValues,
  UnrelatedWeights,
  RandomDraws,
  NotLifted,
  LossUnmeasured,
  OtherChoices,
  OutOfCalibration,
  Misdeclared,
  NewOutput,
  UnknownFields,
  TableChanged,
};

std::vector<std::string_view> enum_names(Cause /*unused*/);

Verdict verdict_of(Cause cause);
/// `detail` is the name or the message that the cause is about.
std::string reason_for(Cause cause, Side side, std::string_view detail);
/// Empty unless the verdict is `unknown`.
std::string_view remedy_for(Cause cause);

}  // namespace archdiff::results
