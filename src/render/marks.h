#pragma once

#include <cstdint>
#include <string_view>

#include "diff/change.h"
#include "report/report.h"
#include "results/results.h"

namespace archdiff::render {

/// What a line is about, from the least to the most pressing.
enum class Mark : std::uint8_t {
  Plain,  // a finding, for which the line above it speaks
  Unchanged,
  Info,
  Same,
  Close,
  Minor,
  Moderate,
  Note,
  Warning,
  Unknown,
  Major,
  Mistake,
  Different,
  Broken,
  Failed,
};

struct MarkStyle {
  std::string_view icon;
  std::string_view word;
  std::string_view colour;  // a terminal's SGR parameters
};

const MarkStyle& style_of(Mark mark);

Mark mark_for(diff::Severity severity);
Mark mark_for(results::Verdict verdict);
Mark mark_for(const report::Note& note);

inline constexpr std::string_view kLegend =
    "Legend: ⚪ No change · 🔵 Minor (attributes, constants, weights) · "
    "🟡 Moderate (nodes, wiring, subgraphs, opset) · 🔴 Major (interface)";

}  // namespace archdiff::render
