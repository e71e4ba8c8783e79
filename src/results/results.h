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
#include "support/enum_names.h"

// Whether head still computes what base does, as plain data.
namespace archdiff::results {

/// From best to worst. docs/results.md says what each promises.
enum class Verdict : std::uint8_t { Same, Close, Unknown, Different, Broken };

constexpr auto enum_names(Verdict /*unused*/) {
  return std::to_array<std::string_view>({"same", "close", "unknown", "different", "broken"});
}

/// What the models were run with. With several of these, the last.
enum class WeightsUsed : std::uint8_t { None, Own, Base, Seeded };

constexpr auto enum_names(WeightsUsed /*unused*/) {
  return std::to_array<std::string_view>({"none", "own", "base", "seeded"});
}

/// How far one output moved, on the sample that moved it most.
struct Shift {
  std::string name;
  double relative = 0;  // as in graph::Distance
  double cosine = 1;
  std::optional<double> top1;  // of scores: the share of rows whose best stayed, in all samples

  bool operator==(const Shift&) const = default;
};

/// A value of base that head's narrower type cannot hold.
struct Overflow {
  std::string node;
  double largest = 0;
  graph::DataType type = graph::DataType::Undefined;
};

/// Of each record, at any depth.
using Effects = std::unordered_map<const diff::Change*, Verdict>;

struct Results {
  Verdict verdict = Verdict::Same;
  std::string reason;
  std::string remedy;  // for Unknown
  std::string node;    // where head fails, first parts from base, or loses most precision
  WeightsUsed weights = WeightsUsed::None;
  std::vector<graph::DimValues> sizes;  // that were tried; for Broken, the one that fails
  std::vector<Shift> outputs;           // that moved; known only where the whole model ran
  std::string runtime_version;

  bool operator==(const Results&) const = default;
};

}  // namespace archdiff::results
