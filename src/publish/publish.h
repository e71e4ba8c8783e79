#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "config/comment_mode.h"
#include "forge/ci_context.h"
#include "render/render.h"
#include "report/report.h"
#include "support/environment.h"
#include "support/log.h"

namespace archdiff::publish {

struct Options {
  config::CommentMode mode = config::CommentMode::Always;
  std::string comment_key;
  std::string comment_author;  // empty: whoever the token is
  bool dry_run = false;
  std::filesystem::path report_dir;  // only named in the outputs; may be empty
  std::chrono::seconds api_timeout = forge::kDefaultTimeout;
  /// Jenkins and others test a merge of their own: the report is current if either parent is.
  std::vector<std::string> possible_tips;
  render::Linker link;
};

/// The commit that has to be the pull request's head for the report to be current. May be empty.
const std::string& reviewed_commit(const report::Report& report);

/// Posts both comments where there is a pull request to post to, and under GitHub Actions writes
/// the job summary, outputs and annotations. False, with the cause logged, if posting failed.
bool post_report(const report::Report& report, const Options& options, const forge::CiContext& ci,
                 const Environment& environment, const Log& log);

/// Whether the pull request has `label`. Asks the service where the event does not show it, since
/// a job that is run again gets the old event, and a merge queue's has no labels.
bool has_label(const std::string& label, const Options& options, const forge::CiContext& ci,
               const Environment& environment, const Log& log);

}  // namespace archdiff::publish
