#pragma once

#include "cli/exit_status.h"
#include "cli/options.h"
#include "support/environment.h"
#include "support/log.h"

// The commands, each in a file of its own. What they throw is logged, and ends in Trouble.
namespace archdiff::cli {

ExitStatus execute(const DiffOptions& options, const Environment& environment, const Log& log);
ExitStatus execute(const RunOptions& options, const Environment& environment, const Log& log);
ExitStatus execute(const CommentOptions& options, const Environment& environment, const Log& log);
ExitStatus execute(const InspectOptions& options, const Environment& environment, const Log& log);
ExitStatus execute(const InitOptions& options, const Environment& environment, const Log& log);

}  // namespace archdiff::cli
