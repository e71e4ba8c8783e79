#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "diff/change.h"
#include "graph/size_expression.h"
#include "results/cause.h"
#include "support/enum_names.h"
#include "trials/weights_used.h"

// Whether head still computes what base does, as plain data.
namespace archdiff::results {

using trials::WeightsUsed;

/// How far one output moved, on the sample that moved it most.
struct Shift {
  std::string name;
  double relative = 0;  // as in graph::Distance
  double cosine = 1;
  std::optional<double> top1;  // of scores: the share of rows whose best stayed, in all samples
  double peak = 0;             // the largest change of one number, over base's largest number

  bool operator==(const Shift&) const = default;
};

/// What one of the user's examples gave, with each side's own weights.
struct ExampleRun {
  std::string name;
  std::vector<Shift> outputs;          // that moved, the most first
  std::string trouble;                 // why it gave no figures, or what they leave out
  std::vector<std::string> generated;  // inputs that it lacks

  bool operator==(const ExampleRun&) const = default;
};

/// An example on which head does not compute what the source model did.
struct Infidelity {
  std::string example;
  std::string output;   // that is furthest off; empty if head does not run
  double relative = 0;  // as in a Shift
  std::string trouble;  // where that says too little
};

/// A value of base that head's narrower type cannot hold.
struct Overflow {
  std::string node;
  double largest = 0;
  graph::DataType type = graph::DataType::Undefined;
};

/// Of each record, at any depth.
using Effects = std::unordered_map<const diff::Change*, Verdict>;

/// Kinds of input that were among the trials.
enum class Covered : std::uint8_t { Padding, Zeros, LargeValues };

constexpr auto enum_names(Covered /*unused*/) {
  return std::to_array<std::string_view>({"padding", "zeros", "large-values"});
}

/// Paths under the witnesses' folder.
struct WitnessFiles {
  std::string inputs;
  Sides<std::string> models;  // empty where they are the user's own files

  bool operator==(const WitnessFiles&) const = default;
};

struct Results {
  Verdict verdict = Verdict::Same;
  std::optional<Cause> cause;
  std::string reason;
  std::string remedy;  // for Unknown
  std::string node;    // where head fails, first parts from base, or loses most precision
  std::string when;    // it shows, unless it always does: "with a left-padded row"
  std::vector<std::string> unread;  // weights that the blamed nodes of base read, and head does not
  WeightsUsed weights = WeightsUsed::None;
  std::vector<graph::DimValues> sizes;  // that were tried; for Broken, the one that fails
  std::uint32_t trials = 0;             // that were compared
  std::vector<Covered> covered;
  std::uint32_t decisions = 0;  // of the change, that went both ways
  std::vector<Shift> outputs;   // that moved; known only where the whole model ran
  std::vector<ExampleRun> examples;
  std::optional<WitnessFiles> witness;
  std::string runtime_version;

  bool operator==(const Results&) const = default;
};

}  // namespace archdiff::results
