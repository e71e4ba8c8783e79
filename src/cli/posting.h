#pragma once

#include "cli/options.h"
#include "config/config.h"
#include "pipeline/publish.h"

namespace archdiff::cli {

inline pipeline::PublishOptions publish_options(const PostingOptions& flags,
                                                const config::Config& config) {
  return {.mode = flags.mode.value_or(config.comment),
          .comment_key = flags.comment_key,
          .comment_author = flags.comment_author,
          .dry_run = flags.dry_run,
          .report_dir = flags.report_dir,
          .api_timeout = flags.api_timeout};
}

}  // namespace archdiff::cli
