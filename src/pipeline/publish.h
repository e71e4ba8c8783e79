#pragma once

#include <filesystem>
#include <string>

#include "config/comment_mode.h"
#include "forge/ci_context.h"
#include "report/report.h"
#include "support/environment.h"
#include "support/log.h"

namespace archdiff::pipeline {

struct PublishOptions {
  config::CommentMode mode = config::CommentMode::Always;
  std::string comment_key;
  std::string comment_author;  // empty: whoever the token is
  bool dry_run = false;
  std::filesystem::path report_dir;  // only named in the outputs; may be empty
};

/// Posts both comments where there is a pull request to post to, and under GitHub Actions writes
/// the job summary, outputs and annotations. False, with the cause logged, if posting failed.
bool publish(const report::Report& report, const PublishOptions& options,
             const forge::CiContext& ci, const Environment& environment, const Log& log);

}  // namespace archdiff::pipeline
