#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/size_expression.h"
#include "metrics/metric.h"
#include "support/enum_names.h"
#include "support/sides.h"

namespace archdiff::results {

/// How far one output moved, over all samples. Differences leave out what is not finite.
struct OutputDrift {
  std::string name;
  bool drifted = false;
  double max_abs = 0;
  double max_rel = 0;  // |head - base| / max(|base|, |head|)
  std::uint64_t new_nans = 0;
  /// Other elements that differ and have no distance: infinities, strings, a NaN that went.
  std::uint64_t mismatches = 0;
  Sides<std::string> shape;  // empty unless they differ

  bool operator==(const OutputDrift&) const = default;
};

/// The first matched node whose values part, as head has it.
struct Divergence {
  std::string op;
  std::string name;
  std::string module;
  std::uint32_t index = 0;
  /// What computes its differing input on each side, where those nodes have no partner.
  Sides<std::string> after;
  std::string after_module;
  double max_abs = 0;

  bool operator==(const Divergence&) const = default;
};

struct Latency {
  Sides<double> milliseconds;  // medians
  /// Head's time over base's, and its 99% confidence interval.
  double ratio = 1;
  double low = 1;
  double high = 1;
  std::uint32_t rounds = 0;
  /// Slower or faster by more than the noise.
  bool changed = false;
  metrics::Verdict verdict = metrics::Verdict::Ok;
  std::optional<double> max;  // the ceiling in milliseconds, if head is past it

  bool operator==(const Latency&) const = default;
};

/// What running both sides of one sub-model showed.
struct Measurement {
  enum class Status : std::uint8_t { Measured, NotMeasured, LoadFailed, RunFailed };

  /// The failures are head's, where base did load or run.
  Status status = Status::NotMeasured;
  std::string reason;  // of any status but Measured
  /// Head no longer loads or runs, or is slower than its threshold allows.
  bool regression = false;
  /// An output moved by more than the tolerance, or has a new NaN.
  bool drifted = false;
  bool weights_differ = false;
  std::string runtime_version;
  std::uint32_t samples = 0;
  double atol = 0;
  double rtol = 0;
  graph::DimValues dims;
  std::vector<OutputDrift> outputs;
  std::vector<std::string> unpaired_outputs;  // only one side has them
  std::optional<Divergence> divergence;
  std::optional<Latency> latency;
  std::vector<std::string> warnings;

  bool operator==(const Measurement&) const = default;
};

constexpr auto enum_names(Measurement::Status /*unused*/) {
  return std::to_array<std::string_view>({"measured", "not_measured", "load_failed", "run_failed"});
}

}  // namespace archdiff::results
