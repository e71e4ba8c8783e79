#include "export/run.h"

#include "cli/commands.h"
#include "cli/host.h"
#include "cli/output.h"
#include "cli/posting.h"
#include "cli/settings.h"
#include "compare/review.h"
#include "publish/gates.h"
#include "publish/links.h"
#include "publish/publish.h"

namespace archdiff::cli {
namespace {

config::Config settings_for(const RunOptions& options) {
  config::Config config = load_settings(options.config, options.comparison);
  if (options.jobs) config.jobs = *options.jobs;
  if (options.timeout) config.timeout = *options.timeout;
  if (options.posting.accept_label) config.accept_label = *options.posting.accept_label;
  if (!options.export_command.empty()) {
    config.targets = {{.export_command = options.export_command}};
    config.paths.clear();
  }
  return config;
}

}  // namespace

ExitStatus execute(const RunOptions& options, const Environment& environment, const Log& log) {
  const std::filesystem::path& report_dir = options.posting.report_dir;
  const exports::RunRequest request{
      .config = settings_for(options),
      .ci = forge::detect_ci(environment, options.posting.forge),
      .environment = environment,
      .refs = options.refs,
      .shard = options.shard,
      .cache_dir = options.cache_dir,
      .cache_key = options.cache_key,
      .own_paths = {options.cache_dir, report_dir, options.output.file,
                    options.comparison.witness_dir}};
  const config::Config& config = request.config;
  publish::Options publishing = publish_options(options.posting, config);

  const compare::Reviewer reviewer(config, means_for(options.comparison, environment));
  auto [report, possible_tips] = exports::export_commits(
      request,
      [&](exports::ModelsByName models, bool are_all) {
        return reviewer.review(std::move(models), are_all);
      },
      log);
  publishing.link = publish::linker_for(report, request.ci, !possible_tips.empty());
  publishing.possible_tips = std::move(possible_tips);
  publish::apply_gates(
      report, config.fail_on.value_or(std::vector{report::Gate::Regression, report::Gate::Broken,
                                                  report::Gate::TargetRefused}));
  if (!report.gates_hit.empty() &&
      publish::has_label(config.accept_label, publishing, request.ci, environment, log)) {
    report.accepted_by = config.accept_label;
  }

  const bool saved = report_dir.empty() ||
                     attempt(log, [&] { write_report_dir(report, report_dir, publishing.link); });
  const bool printed =
      attempt(log, [&] { write_report(report, options.output, environment, publishing.link); });
  publish::log_outcome(report, log);
  const bool posted = publish::post_report(report, publishing, request.ci, environment, log);
  return saved && printed && posted ? exit_status(report) : ExitStatus::Trouble;
}

}  // namespace archdiff::cli
