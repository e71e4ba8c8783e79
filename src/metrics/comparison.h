#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "support/enum_names.h"

namespace archdiff::metrics {

enum class Metric : std::uint8_t {
  ModelSizeBytes,
  NumNodes,
  Parameters,
  FileSizeBytes,
  Macs,
  PeakActivationBytes,
  Latency,
};

constexpr auto enum_names(Metric /*unused*/) {
  return std::to_array<std::string_view>({"model_size_bytes", "num_nodes", "parameters",
                                          "file_size_bytes", "macs", "peak_activation_bytes",
                                          "latency"});
}

enum class Verdict : std::uint8_t { Ok, Improved, Warning, Regression };

constexpr auto enum_names(Verdict /*unused*/) {
  return std::to_array<std::string_view>({"ok", "improved", "warning", "regression"});
}

/// Growth that may not be passed: a share of base (0.05 for 5%), or an amount in the metric's own
/// unit, which for latency is milliseconds.
struct Limit {
  double amount = 0;
  bool relative = true;
};

struct Threshold {
  std::optional<Limit> warn;
  std::optional<Limit> block;
};

using Thresholds = std::map<Metric, Threshold>;

inline Thresholds default_thresholds() {
  const Threshold usual{.warn = Limit{0.05}, .block = Limit{0.10}};
  return {{Metric::ModelSizeBytes, usual}, {Metric::NumNodes, usual}};
}

/// One metric of one model, summed over its sub-models.
struct Comparison {
  Metric metric = Metric::ModelSizeBytes;
  std::optional<std::uint64_t> base;
  std::optional<std::uint64_t> head;
  Verdict verdict = Verdict::Ok;
};

}  // namespace archdiff::metrics
