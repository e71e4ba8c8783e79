#include "publish/actions.h"

#include <algorithm>

#include <fmt/format.h>
#include <unistd.h>

#include "publish/annotations.h"
#include "publish/gates.h"
#include "render/render.h"
#include "report/verdict.h"
#include "support/file.h"

namespace archdiff::publish {
namespace {

using report::Gate;
using report::Model;
using report::Report;

// The runner drops a summary of over 1 MiB whole.
constexpr std::size_t kMaxSummaryPartBytes = 500'000;

std::string summary(const Report& report, const render::Linker& link) {
  const render::MarkdownOptions layout{.max_bytes = kMaxSummaryPartBytes, .link = link};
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

}  // namespace

void tell_actions(const Report& report, const JobResults& results, const Environment& environment,
                  const Log& log) {
  if (const std::string path = variable(environment, "GITHUB_STEP_SUMMARY"); !path.empty()) {
    append_to_file(path, log.mask(summary(report, results.link)));
  }
  if (const std::string path = variable(environment, "GITHUB_OUTPUT"); !path.empty()) {
    append_to_file(path, outputs(report, results));
  }
  if (variable(environment, "GITHUB_ACTIONS") != "true") return;
  write_all(STDERR_FILENO, annotations(report, log));
}

}  // namespace archdiff::publish
