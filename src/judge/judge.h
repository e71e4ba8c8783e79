#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "diff/pair.h"
#include "examples/binding.h"
#include "infer/shapes.h"
#include "results/loss_limit.h"
#include "results/measurement.h"
#include "results/results.h"
#include "runtime/job.h"
#include "runtime/settings.h"

namespace archdiff::judge {

struct Options {
  const runtime::Settings& settings;
  const graph::DimSettings& dims;
  bool gives_verdict = true;
  bool names_runtime = false;
  const metrics::Thresholds* measures = nullptr;  // with these, if at all
  std::filesystem::path witness_root;             // empty: none is written
  std::filesystem::path witness_folder;           // under it
  bool ignores_port_names = false;
  unsigned threads = 1;
  std::span<const examples::Binding> examples;
  results::OwnLimits limits;
};

using RunnerFor = std::function<std::unique_ptr<runtime::Runner>(const diff::Matched&)>;

struct Judgement {
  std::optional<results::Results> results;
  results::Effects effects;
  std::optional<results::Overflow> overflow;
  std::optional<results::Measurement> measurement;
};

/// Whether head computes what base does, and what each record has to do with it. `shapes` are at
/// any sizes. Throws Error only for a fault in a file: a weight, or a witness.
Judgement judge(const diff::Pair& pair, const Sides<infer::Shapes>& shapes,
                const RunnerFor& runner_for, const Options& options);

}  // namespace archdiff::judge
