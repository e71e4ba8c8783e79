#pragma once

#include "cli/options.h"
#include "config/config.h"
#include "publish/publish.h"
#include "support/error.h"
#include "support/log.h"

namespace archdiff::cli {

inline publish::Options publish_options(const PostingOptions& flags, const config::Config& config) {
  return {.mode = flags.mode.value_or(config.comment),
          .comment_key = flags.comment_key,
          .comment_author = flags.comment_author,
          .dry_run = flags.dry_run,
          .report_dir = flags.report_dir,
          .api_timeout = flags.api_timeout};
}

/// The report may have taken an hour, so one place that cannot take it must not cost the others.
bool attempt(const Log& log, const auto& delivery) {
  try {
    delivery();
    return true;
  } catch (const Error& error) {
    log.error(error.what());
    return false;
  }
}

}  // namespace archdiff::cli
