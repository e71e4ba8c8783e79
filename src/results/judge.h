#pragma once

#include <optional>
#include <vector>

#include "infer/shapes.h"
#include "results/edits.h"
#include "results/results.h"
#include "runtime/measurement.h"
#include "runtime/settings.h"

namespace archdiff::results {

struct Options {
  const runtime::Host& host;
  const runtime::Settings& settings;
  const graph::DimSettings& dims;
};

struct Judgement {
  Results results;
  Effects effects;
  std::optional<Overflow> overflow;
};

/// Whether head computes what base does, and what each record has to do with it. `shapes` are at
/// any sizes. Throws Error only for a fault in the user's own input files, or in a weight's file.
Judgement judge(const Pair& pair, const Sides<infer::Shapes>& shapes, const Options& options);

/// Makes `results` worse where running both models as shipped showed more.
void add_measurement(const runtime::Measurement& measurement, Results& results);

}  // namespace archdiff::results
