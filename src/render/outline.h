#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "render/render.h"
#include "report/phrase.h"
#include "report/report.h"

// What the architecture diff says and in which order, for each format to lay out. An outline points
// into its report.
namespace archdiff::render {

/// What a line is about, from the least to the most pressing.
enum class Mark : std::uint8_t {
  Unchanged,
  Info,
  Cleared,
  Minor,
  Moderate,
  Deployment,
  Warning,
  Major,
  Different,
  Failed,
};

Mark mark_for(Severity severity);
Mark mark_for(results::Verdict verdict);
std::string_view icon_of(Mark mark);
std::string_view word_for(Mark mark);

struct Line {
  Mark mark = Mark::Info;
  Phrase text;
  std::string_view log;
  const Finding* finding = nullptr;
};

/// A sub-model, a model that has none to show, or what several have in common.
struct Section {
  std::string_view model;
  const SubModel* sub_model = nullptr;
  Phrase title;
  std::string size;  // "368 → 380 nodes"
  Mark mark = Mark::Unchanged;
  std::string status;       // "added", "failed", ...; empty where both sides were compared
  std::size_t changes = 0;  // also those that are said in the common section
  std::size_t records = 0;
  std::vector<Line> lines;
};

struct Outline {
  std::vector<Line> notices;     // about the run as a whole
  Section common;                // lines that several sections would repeat
  std::vector<Section> changed;  // or failed; worst first
  std::vector<Section> unchanged;
  std::vector<Phrase> skipped;
  /// Where `changed` is empty, what that means.
  std::string verdict;
};

Outline outline_of(const Report& report);

/// "Comparing `8d492d9` → `6b97a45`".
Phrase comparing_phrase(const Report& report);

/// Which of the architecture's gates, or of the performance's, were hit or waived. May be empty.
Phrase gates_phrase(const Report& report, bool of_performance);

inline constexpr std::string_view kLegend =
    "Legend: ⚪ No change · 🔵 Minor (attributes, constants, weights) · "
    "🟡 Moderate (nodes, wiring, subgraphs, opset) · 🔴 Major (interface)";

}  // namespace archdiff::render
