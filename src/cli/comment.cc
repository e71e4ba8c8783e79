#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/posting.h"
#include "forge/github.h"
#include "publish/gates.h"
#include "publish/links.h"
#include "publish/merge.h"
#include "publish/publish.h"
#include "support/error.h"

// The reports may come from a fork's job, while this one holds a token that can write. So they
// decide what the comments say, within what the renderers allow, and never where they go.
namespace archdiff::cli {
namespace {

void check_commit(const report::Report& report, const std::string& expected) {
  const std::string& claimed = publish::reviewed_commit(report);
  if (claimed.empty() || claimed == expected) return;
  throw Error("the report",
              fmt::format("is of {:.7}, but the run that started this job was for {:.7}", claimed,
                          expected),
              "Download the artifact of that run.");
}

/// Under workflow_run. Gives nothing where a newer push has made the report stale.
std::optional<std::int64_t> find_pull_request(const report::Report& report,
                                              const forge::Access& access) {
  const forge::TriggeringRun& run = *access.ci.triggering_run;
  if (run.event != "pull_request") return std::nullopt;
  check_commit(report, run.head_sha);
  const std::vector<std::int64_t> found = forge::pull_requests_of(run, access);
  if (found.empty()) {
    access.log.warning(fmt::format("no open pull request has {:.7} as its head", run.head_sha));
    return std::nullopt;
  }
  if (found.size() == 1 && !access.ci.pull_request) return found.front();
  // A number may choose among those that were verified, and no more.
  const std::int64_t chosen =
      access.ci.pull_request.value_or(report.pull_request ? report.pull_request->number : 0);
  if (std::ranges::contains(found, chosen)) return chosen;
  throw Error(fmt::format("commit {:.7}", run.head_sha),
              fmt::format("is the head of pull request {}", fmt::join(found, " and ")),
              "Choose among those with --pr.");
}

/// Sets the pull request of `ci`, and of the report. False, with the cause logged, if that failed.
bool choose_destination(report::Report& report, forge::CiContext& ci, const forge::Access& access) {
  try {
    if (ci.triggering_run) {
      ci.pull_request = find_pull_request(report, access);
      if (ci.pull_request) report.pull_request = {*ci.pull_request, ci.triggering_run->head_sha};
    } else if (!ci.pull_request && ci.commits.head.empty()) {
      throw Error("--pr", "the CI system names no pull request, and a report is not trusted to",
                  "Give --repo OWNER/NAME and --pr N, or use --dry-run.");
    }
    return true;
  } catch (const Error& error) {
    access.log.error(error.what());
    ci.pull_request.reset();
    return false;
  }
}

}  // namespace

ExitStatus execute(const CommentOptions& options, const Environment& environment, const Log& log) {
  const config::Config config = config::load_config(options.config);
  publish::Options publishing = publish_options(options.posting, config);
  forge::CiContext ci = forge::detect_ci(environment, options.posting.forge);
  report::Report report = publish::merge_reports(options.reports);
  publishing.link = publish::linker_for(report, ci);

  const bool posts = !publishing.dry_run && publishing.mode != config::CommentMode::Never;
  const bool placed =
      !posts || choose_destination(report, ci, {ci, environment, publishing.api_timeout, log});

  // The jobs that made the reports have passed or failed already, so gates apply only on request.
  const auto& gates = options.fail_on ? options.fail_on : config.fail_on;
  if (gates) publish::apply_gates(report, *gates);
  if ((gates || ci.triggering_run) && !report.gates_hit.empty()) {
    const std::string label = options.posting.accept_label.value_or(config.accept_label);
    report.accepted_by = publish::has_label(label, publishing, ci, environment, log) ? label : "";
  }

  const bool saved = publishing.report_dir.empty() || attempt(log, [&] {
                       write_report_dir(report, publishing.report_dir, publishing.link);
                     });
  const bool printed = attempt(log, [&] {
    write_report(report, {.format = Format::Markdown}, environment, publishing.link);
  });
  const bool posted = publish::post_report(report, publishing, ci, environment, log);
  if (gates) publish::log_outcome(report, log);
  if (report.incomplete) {
    log.error(report.warnings.empty() ? "the report is incomplete" : report.warnings.front());
  }
  if (!placed || !saved || !printed || !posted || report.incomplete) return ExitStatus::Trouble;
  return gates ? exit_status(report) : ExitStatus::Passed;
}

}  // namespace archdiff::cli
