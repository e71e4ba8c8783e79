#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "render/markdown_budget.h"
#include "render/markdown_text.h"
#include "render/outline.h"
#include "render/performance.h"
#include "render/render.h"
#include "report/wording.h"

namespace archdiff::render {
namespace {

using markdown::text;
using Models = std::span<const ModelPerformance>;

constexpr std::string_view kPerformanceHeading = "## Performance Comparison\n\n";
constexpr std::size_t kOpenModels = 10;
constexpr std::array kVerdictIcons{"⚪", "🟢", "⚠️", "🔴"};

/// Numbers of models, taken from the front of each list.
struct ModelCounts {
  std::size_t with_notes = 0;
  std::size_t shown = 0;
};

std::string table(Models models, std::size_t max_bytes) {
  if (models.empty()) return {};
  const auto cell = [](std::string_view words) { return markdown::cell(Phrase().words(words)); };
  std::string out =
      "| Model | Metric | Baseline | Current | Delta | |\n|---|---|--:|--:|--:|:-:|\n";
  for (const ModelPerformance& model : models) {
    for (const MetricRow& row : model.rows) {
      if (out.size() > max_bytes) return out;
      out += fmt::format("| {} | {} | {} | {} | {} | {} |\n",
                         markdown::cell(Phrase().code(model.name)), cell(row.metric),
                         cell(row.base), cell(row.head), cell(row.delta),
                         kVerdictIcons.at(std::to_underlying(row.verdict)));
    }
  }
  return out + "\n";
}

std::string notes(Models models, std::size_t max_bytes) {
  std::string out;
  for (const ModelPerformance& model : models) {
    for (const Phrase& note : model.notes) {
      if (out.size() <= max_bytes) out += fmt::format("- {}\n", text(note));
    }
  }
  return out.empty() ? out : out + "\n";
}

std::string comment(const Report& report, const PerformanceView& view, const ModelCounts& allowed,
                    const MarkdownOptions& options) {
  const std::size_t with_notes = std::min(allowed.with_notes, allowed.shown);
  const auto part = [&](std::size_t from, std::size_t to) {
    const Models models = Models(view.shown).subspan(from, to - from);
    const Models explained = models.first(std::clamp(with_notes, from, to) - from);
    return table(models, options.max_bytes) + notes(explained, options.max_bytes);
  };
  const std::size_t open = std::min(allowed.shown, kOpenModels);
  std::string out = fmt::format("{}{}\n\n", kPerformanceHeading, text(comparing_phrase(report)));
  out += part(0, open);
  if (allowed.shown > open) {
    out +=
        markdown::details(counted(allowed.shown - open, "more model"), part(open, allowed.shown));
  }
  if (!view.quiet.empty()) out += text(view.quiet) + "\n\n";

  std::vector<std::string> left_out;
  const auto note = [&](std::size_t count, std::string_view what) {
    if (count > 0) left_out.push_back(fmt::format(fmt::runtime(what), counted(count, "model")));
  };
  note(allowed.shown - with_notes, "the explanations for {}");
  note(view.shown.size() - allowed.shown, "{} that moved no more than those above");
  out += markdown::left_out_note(left_out, options);

  if (const Phrase gates = gates_phrase(report, true); !gates.empty()) {
    out += fmt::format("> {}\n\n", text(gates));
  }
  return out + text(view.closing) + "\n";
}

}  // namespace

std::string performance_markdown(const Report& report, const MarkdownOptions& options) {
  const PerformanceView view = performance_view(report);
  ModelCounts allowance{view.shown.size(), view.shown.size()};
  const auto cuts = std::to_array<markdown::Cut>({{&allowance.with_notes, kOpenModels},
                                                  {&allowance.shown, 1},
                                                  {&allowance.with_notes, 0},
                                                  {&allowance.shown, 0}});
  return markdown::fit([&] { return comment(report, view, allowance, options); }, cuts,
                       options.max_bytes, kPerformanceHeading);
}

}  // namespace archdiff::render
