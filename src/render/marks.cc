#include "render/marks.h"

#include <array>
#include <utility>

namespace archdiff::render {

const MarkStyle& style_of(Mark mark) {
  static constexpr auto kStyles = std::to_array<MarkStyle>({
      {"", "", "0"},
      {"⚪", "none", "2"},
      {"ℹ️", "info", "2"},
      {"✅", "same", "32"},
      {"🟢", "close", "32"},
      {"🔵", "minor", "34"},
      {"🟡", "moderate", "33"},
      {"📝", "note", "35"},
      {"⚠️", "warning", "33"},
      {"❔", "unknown", "33"},
      {"🔴", "major", "1;31"},
      {"🚩", "mistake", "1;31"},
      {"⚠️", "different", "1;31"},
      {"❌", "broken", "1;31"},
      {"❌", "failed", "1;31"},
  });
  static_assert(kStyles.size() == std::to_underlying(Mark::Failed) + 1);
  return kStyles.at(std::to_underlying(mark));
}

Mark mark_for(diff::Severity severity) {
  constexpr std::array kMarks{Mark::Unchanged, Mark::Minor, Mark::Moderate, Mark::Major};
  return kMarks.at(std::to_underlying(severity));
}

Mark mark_for(results::Verdict verdict) {
  constexpr std::array kMarks{Mark::Same, Mark::Close, Mark::Unknown, Mark::Different,
                              Mark::Broken};
  return kMarks.at(std::to_underlying(verdict));
}

Mark mark_for(const report::Note& note) {
  using report::Gate;
  const bool costs = note.id == Gate::TargetRefused || note.id == Gate::TargetFallback;
  return costs || (note.id && is_mistake(*note.id)) ? Mark::Mistake : Mark::Note;
}

}  // namespace archdiff::render
