#include "publish/annotations.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "publish/gates.h"
#include "render/outline.h"
#include "render/performance_notes.h"
#include "render/results_text.h"
#include "report/wording.h"
#include "support/text.h"

namespace archdiff::publish {
namespace {

using report::Gate;
using report::Model;
using report::Report;

// The runner shows 10 annotations of a level, of 4,096 characters each.
constexpr std::size_t kMaxAnnotations = 10;
constexpr std::size_t kMaxAnnotationBytes = 1'000;

std::string failure_of(const Model& model, Side side) {
  const std::vector<report::Failure> failures = model.all_failures();
  const auto found = std::ranges::find(failures, side, &report::Failure::side);
  return found == failures.end() ? "" : found->message;
}

std::string worst_finding(const Model& model) {
  for (const report::SubModel& sub_model : model.sub_models) {
    if (sub_model.severity != model.severity) continue;
    const auto worst =
        std::ranges::find(sub_model.findings, model.severity, &report::Finding::severity);
    if (worst == sub_model.findings.end()) {
      return fmt::format("{} was {}", sub_model.name, name_of(sub_model.status));
    }
    return worst->summary.plain();
  }
  return fmt::format("the model was {}", name_of(model.status));
}

std::string worst_metric(const Model& model) {
  for (const metrics::MetricChange& row : model.metrics) {
    if (row.verdict != metrics::Verdict::Regression || !row.head) continue;
    if (row.max) return render::ceiling_phrase(row).plain();
    if (!row.base) continue;
    return fmt::format("{} grew from {} to {}", name_of(row.metric),
                       report::format_metric(row.metric, *row.base),
                       report::format_metric(row.metric, *row.head));
  }
  for (const report::SubModel& part : model.sub_models) {
    const auto breach =
        std::ranges::find(part.breaches, metrics::Verdict::Regression, &metrics::Breach::verdict);
    if (breach != part.breaches.end()) return render::ceiling_phrase(*breach).plain();
  }
  return "it no longer loads, runs or is as fast as it has to be";
}

std::string results_of(const Model& model, results::Verdict verdict) {
  const auto found = std::ranges::find_if(
      model.sub_models, [&](const report::SubModel& part) { return part.has_verdict(verdict); });
  return found == model.sub_models.end() ? "its outputs moved by more than the tolerance"
                                         : render::evidence_phrase(*found->results).plain();
}

std::string note_of(const Model& model, Gate id) {
  std::string text;
  model.any_note([&](const report::Note& note) {
    if (note.id == id) text = note.summary.plain();
    return note.id == id;
  });
  return text;
}

std::string why(const Model& model, Gate gate) {
  switch (gate) {
    case Gate::Regression: return worst_metric(model);
    case Gate::Drift: return results_of(model, results::Verdict::Different);
    case Gate::Broken: return results_of(model, results::Verdict::Broken);
    case Gate::Unchecked: return results_of(model, results::Verdict::Unknown);
    case Gate::BaseFailed: return failure_of(model, Side::Base);
    default: return gate <= Gate::Major ? worst_finding(model) : note_of(model, gate);
  }
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : shorten(printable(text), kMaxAnnotationBytes))
    out += special.contains(c) ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  return out;
}

/// `title` is ours, and has nothing in it to escape.
std::string annotation(std::string_view level, std::string_view title, std::string_view message,
                       std::string_view place = {}) {
  return fmt::format("::{} {}title=archdiff%3A {}::{}\n", level, place, title,
                     escaped(message, "%"));
}

std::vector<std::string> gate_annotations(const Report& report, const Log& log) {
  std::vector<std::string> lines;
  const auto add = [&](auto level, auto title, const Model& model, const std::string& cause) {
    lines.push_back(annotation(level, title, log.mask(model.name + ": " + cause)));
  };
  for (const Model& model : report.models) {
    const std::string failure = failure_of(model, Side::Head);
    if (!failure.empty()) add("error", "head failed", model, failure);
  }
  for (const Gate gate : report.gates_hit) {
    for (const Model& model : report.models) {
      if (!hits(model, gate)) continue;
      add(report.accepted_by.empty() ? "error" : "notice", name_of(gate), model, why(model, gate));
    }
  }
  return lines;
}

std::vector<std::string> line_annotations(const Report& report, const Log& log) {
  std::vector<std::string> lines;
  if (report.head.sha.empty()) return lines;  // the paths of `diff` are not the repository's
  std::set<report::SourceLine> annotated;
  for (const render::Entry& entry : render::outline_of(report).entries) {
    const bool breaks = entry.lead.mark == render::Mark::Broken;
    if (!breaks && entry.lead.mark != render::Mark::Different) continue;
    for (const render::Line& cause : entry.causes) {
      const auto& sources = cause.finding->sources;
      const auto source = std::ranges::find(sources, Side::Head, &report::SourceLine::side);
      if (source == sources.end() || source->path.starts_with('/') ||
          !annotated.insert(*source).second)
        continue;
      lines.push_back(annotation(
          breaks ? "error" : "warning", breaks ? "breaks a model" : "changes results",
          log.mask(fmt::format("{}. {}", cause.text.plain(), entry.lead.text.plain())),
          fmt::format("file={},line={},", escaped(log.mask(source->path), "%:,"), source->line)));
    }
  }
  return lines;
}

}  // namespace

std::string annotations(const Report& report, const Log& log) {
  std::string out;
  for (const auto& lines : {gate_annotations(report, log), line_annotations(report, log)}) {
    for (const std::string& line : lines | std::views::take(kMaxAnnotations)) out += line;
  }
  return out;
}

}  // namespace archdiff::publish
