#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "render/marks.h"
#include "render/render.h"
#include "report/phrase.h"
#include "report/report.h"

// What the architecture diff says and in which order, for each format to lay out. An outline points
// into its report.
namespace archdiff::render {

struct Line {
  Mark mark = Mark::Info;
  Phrase text;
  const Finding* finding = nullptr;
  std::string_view log;
  std::span<const SourceLine> sources;  // of a note
  std::span<const std::string> diff;    // as in Note::lines
};

/// One thing that a reviewer should know, and the models that it is true of.
struct Entry {
  Line lead;
  std::vector<Line> causes;
  std::vector<Line> evidence;  // that differs from model to model, and so is not in the lead
};

/// A sub-model, or a model that has none to show: a row of the table.
struct Part {
  const Model* model = nullptr;
  const SubModel* sub_model = nullptr;
  Phrase title;
  std::string size;  // "368 → 380 nodes"
  Mark mark = Mark::Unchanged;
  std::string status;  // "added", "failed", ...; empty where both sides were compared
  std::size_t changes = 0;
  std::size_t records = 0;
};

struct Outline {
  Line headline;               // whether to worry; its text leaves the mark's icon to the format
  std::vector<Entry> entries;  // worst first
  Entry harmless;              // has no causes if no finding is harmless
  std::vector<Part> changed;   // or failed; worst first
  std::vector<Part> unchanged;
  std::vector<Phrase> skipped;
  Phrase weightless;  // a footnote
};

Outline outline_of(const Report& report);

/// "Comparing `8d492d9` → `6b97a45`".
Phrase comparing_phrase(const Report& report);

/// Which of the architecture's gates, or of the performance's, were hit or waived. May be empty.
Phrase gates_phrase(const Report& report, bool of_performance);

}  // namespace archdiff::render
