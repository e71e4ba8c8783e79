#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/size_expression.h"
#include "support/enum_names.h"
#include "support/sides.h"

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
  std::optional<double> max;  // a ceiling for the figure itself, in the metric's own unit
};

using Thresholds = std::map<Metric, Threshold>;

inline Thresholds default_thresholds() {
  const Threshold usual{.warn = Limit{0.05}, .block = Limit{0.10}};
  return {{Metric::ModelSizeBytes, usual}, {Metric::NumNodes, usual}};
}

/// Of the nodes that a figure depends on, how many could be counted.
struct Coverage {
  std::uint64_t counted = 0;
  std::uint64_t nodes = 0;

  bool complete() const { return counted >= nodes; }
  bool operator==(const Coverage&) const = default;
};

/// Something that accounts for a part of a change.
struct Contribution {
  enum class Kind : std::uint8_t {
    Tensor,
    Module,
    Op,
    Type,      // tensors whose element type changed, named as in "float32 → float16"
    Inputs,    // of the model
    SubModel,  // one that came or went
    Overhead,  // the bytes of the files that are neither tensors nor traces: nodes and names
    Traces,    // the stack traces and other metadata of nodes
  };

  Kind kind = Kind::Tensor;
  std::string sub_model;
  std::string name;  // a "*" stands for the numbers of repeated layers
  std::string op;    // of the nodes in a module
  Sides<std::uint64_t> amount;
  /// Of a tensor that came or went: another with the same values on its side.
  std::string copy_of;
  /// Of a tensor that came or went: the one that its readers read on the other side.
  std::string shared_with;

  bool operator==(const Contribution&) const = default;
};

constexpr auto enum_names(Contribution::Kind /*unused*/) {
  return std::to_array<std::string_view>(
      {"tensor", "module", "op", "type", "inputs", "sub_model", "overhead", "traces"});
}

/// One metric of one model, summed over its sub-models.
struct MetricChange {
  Metric metric = Metric::ModelSizeBytes;
  std::optional<std::uint64_t> base;
  std::optional<std::uint64_t> head;
  Verdict verdict = Verdict::Ok;
  std::optional<std::uint64_t> max;  // the ceiling, if head is past it
  /// The growth in num_nodes is Constant nodes alone.
  bool only_constants = false;
  Sides<Coverage> coverage;
  std::vector<std::string> unknown_ops;  // where the coverage ends
  std::vector<std::string> left_out;     // sub-models that a side could not read
  graph::DimValues dims;                 // the sizes that the figure assumes
  std::vector<Contribution> causes;      // the largest first

  bool partial() const {
    return !coverage.base.complete() || !coverage.head.complete() || !left_out.empty();
  }
  bool operator==(const MetricChange&) const = default;
};

/// Head is past a ceiling on its ops or its opset.
struct Breach {
  std::string op;                     // that is denied; empty for the opset
  std::uint64_t max = 0;              // of the opset
  std::optional<std::uint64_t> base;  // the nodes with that op, or the opset
  std::uint64_t head = 0;
  Verdict verdict = Verdict::Warning;

  bool operator==(const Breach&) const = default;
};

/// The verdict on what is past a ceiling. Only the pull request that makes it worse is stopped.
constexpr Verdict past_ceiling(bool is_new_or_grew) {
  return is_new_or_grew ? Verdict::Regression : Verdict::Warning;
}

struct OpCeilings {
  std::vector<std::string> denied_ops;  // "NonZero", "com.microsoft::*"
  std::optional<std::int64_t> max_opset;
};

}  // namespace archdiff::metrics
