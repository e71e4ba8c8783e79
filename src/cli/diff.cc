#include "cli/commands.h"
#include "cli/host.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "compare/review.h"
#include "publish/actions.h"
#include "publish/gates.h"

namespace archdiff::cli {

ExitStatus execute(const DiffOptions& options, const Environment& environment, const Log& log) {
  const config::Config config = load_settings(options.config, options.comparison);
  report::Report report =
      compare::Reviewer(config, means_for(options.comparison, environment)).review(options.paths);
  publish::apply_gates(report, config.fail_on.value_or(std::vector<report::Gate>{}));
  // Both sides were asked for by name, so an unreadable base is as bad as an unreadable head.
  publish::log_outcome(report, log, Side::Base);
  if (!options.report_dir.empty()) write_report_dir(report, options.report_dir, {});
  write_report(report, options.output, environment);
  publish::tell_actions(report, {.report_dir = options.report_dir}, environment, log);
  return publish::side_failed(report, Side::Base) ? ExitStatus::Trouble : exit_status(report);
}

}  // namespace archdiff::cli
