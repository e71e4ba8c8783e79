#include "publish/actions.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "publish/gates.h"
#include "render/render.h"
#include "render/results_text.h"
#include "report/verdict.h"
#include "report/wording.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::publish {
namespace {

using report::Gate;
using report::Model;
using report::Report;

// The runner drops a summary of over 1 MiB whole, and shows 10 annotations of 4,096 characters.
constexpr std::size_t kMaxSummaryPartBytes = 500'000;
constexpr std::size_t kMaxAnnotations = 10;
constexpr std::size_t kMaxAnnotationBytes = 1'000;

std::string summary(const Report& report) {
  const render::MarkdownOptions layout{.max_bytes = kMaxSummaryPartBytes};
  return fmt::format("{}\n{}\n", render::architecture_markdown(report, layout),
                     render::performance_markdown(report, layout));
}

std::string output(std::string_view name, const std::string& value) {
  if (value.find_first_of("\r\n") == std::string::npos) return fmt::format("{}={}\n", name, value);
  std::string delimiter = "END";
  while (value.contains(delimiter)) delimiter += '_';
  return fmt::format("{0}<<{1}\n{2}\n{1}\n", name, delimiter, value);
}

std::string outputs(const Report& report, const JobResults& job) {
  const bool regression = std::ranges::any_of(
      report.models, [](const Model& model) { return hits(model, Gate::Regression); });
  // What could not be compared may have changed.
  const std::optional<results::Verdict> verdict = verdict_of(report);
  const bool changed = verdict > results::Verdict::Same ||
                       report.severity != report::Severity::None || report.incomplete ||
                       report.has_unread_change() ||
                       std::ranges::any_of(report.models, &Model::has_notes) ||
                       side_failed(report, Side::Base) || side_failed(report, Side::Head);
  return output("severity", std::string(name_of(report.severity))) +
         output("changed", fmt::to_string(changed)) +
         output("results", std::string(verdict ? name_of(*verdict) : "")) +
         output("regression", fmt::to_string(regression)) +
         output("report-dir", job.report_dir.string()) +
         output("architecture-comment-url", job.architecture_url) +
         output("performance-comment-url", job.performance_url);
}

std::string failure_of(const Model& model, Side side) {
  std::vector<report::Failure> failures = model.failures;
  for (const report::SubModel& sub_model : model.sub_models) {
    failures.insert(failures.end(), sub_model.failures.begin(), sub_model.failures.end());
  }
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
    std::string text;
    for (const report::Phrase::Span& span : worst->summary.spans) text += span.text;
    return text;
  }
  return fmt::format("the model was {}", name_of(model.status));
}

std::string worst_metric(const Model& model) {
  for (const metrics::MetricChange& row : model.metrics) {
    if (row.verdict != metrics::Verdict::Regression || !row.base || !row.head) continue;
    return fmt::format("{} grew from {} to {}", name_of(row.metric),
                       report::format_metric(row.metric, *row.base),
                       report::format_metric(row.metric, *row.head));
  }
  return "it no longer loads, runs or is as fast as it has to be";
}

std::string results_of(const Model& model, results::Verdict verdict) {
  const auto found = std::ranges::find_if(
      model.sub_models, [&](const report::SubModel& part) { return part.has_verdict(verdict); });
  return found == model.sub_models.end() ? "its outputs moved by more than the tolerance"
                                         : render::results_phrase(*found->results).plain();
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

/// `title` is ours, and has nothing in it to escape.
std::string annotation(std::string_view level, std::string_view title, std::string_view message) {
  std::string line = fmt::format("::{} title=archdiff%3A {}::", level, title);
  for (const char c : shorten(printable(message), kMaxAnnotationBytes)) {
    line += c == '%' ? "%25" : std::string(1, c);
  }
  return line + '\n';
}

std::vector<std::string> annotations(const Report& report, const Log& log) {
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

}  // namespace

void tell_actions(const Report& report, const JobResults& results, const Environment& environment,
                  const Log& log) {
  if (const std::string path = variable(environment, "GITHUB_STEP_SUMMARY"); !path.empty()) {
    append_to_file(path, log.mask(summary(report)));
  }
  if (const std::string path = variable(environment, "GITHUB_OUTPUT"); !path.empty()) {
    append_to_file(path, outputs(report, results));
  }
  if (variable(environment, "GITHUB_ACTIONS") != "true") return;
  for (const std::string& line : annotations(report, log) | std::views::take(kMaxAnnotations)) {
    write_all(STDERR_FILENO, line);
  }
}

}  // namespace archdiff::publish
