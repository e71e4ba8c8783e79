#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/enum_names.h"

namespace archdiff::report {

/// What may fail a run. From ControlFlow on, each is also the id of a note.
enum class Gate : std::uint8_t {
  Minor,
  Moderate,
  Major,
  Regression,
  Drift,
  BaseFailed,
  Broken,
  Unchecked,

  ControlFlow,
  CustomDomain,
  Opset,
  IrVersion,
  DynamicDimension,
  FixedDimension,
  Float64,
  FileLimit,
  CopiedWeights,

  TrainingMode,
  LostValues,
  UnusedInput,
  BakedSize,
  Unfaithful,
  Misfit,
  TargetRefused,
  TargetFallback,
  TargetCapture,
  Metadata,
  Files,
  DimensionName,
  WeightNames,
  Exporter,
};

constexpr auto enum_names(Gate /*unused*/) {
  return std::to_array<std::string_view>({"minor",
                                          "moderate",
                                          "major",
                                          "regression",
                                          "drift",
                                          "base-failed",
                                          "broken",
                                          "unchecked",
                                          "control-flow",
                                          "custom-domain",
                                          "opset",
                                          "ir-version",
                                          "dynamic-dimension",
                                          "fixed-dimension",
                                          "float64",
                                          "file-limit",
                                          "copied-weights",
                                          "training-mode",
                                          "lost-values",
                                          "unused-input",
                                          "baked-size",
                                          "unfaithful",
                                          "misfit",
                                          "target-refused",
                                          "target-fallback",
                                          "target-capture",
                                          "metadata",
                                          "files",
                                          "dimension-name",
                                          "weight-names",
                                          "exporter"});
}

/// Whether a note looks like a mistake, rather than something to know.
constexpr bool is_mistake(Gate note) {
  return note >= Gate::TrainingMode && note <= Gate::Misfit;
}

}  // namespace archdiff::report
