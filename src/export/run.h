#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "export/model_files.h"
#include "forge/ci_context.h"
#include "report/report.h"
#include "support/environment.h"
#include "support/log.h"
#include "support/sides.h"

namespace archdiff::exports {

struct RunRequest {
  config::Config config;
  forge::CiContext ci;
  Environment environment;
  Sides<std::string> refs;  // empty: the default
  std::optional<report::Shard> shard;
  std::filesystem::path cache_dir;  // empty: no cache
  std::string cache_key;
  /// Where archdiff itself writes. In the working tree, these are no part of head.
  std::vector<std::filesystem::path> own_paths;
};

struct RunResult {
  report::Report report;
  /// Head's parents, if it is a merge and the CI system does not name the pull request's tip.
  std::vector<std::string> possible_tips;
};

/// `are_all` unless some models were skipped, or left to another shard.
using Compare = std::function<report::Report(ModelsByName, bool are_all)>;

/// Exports both sides of the repository around the current folder, and hands the files to `compare`
/// while they last. A side that fails is part of the report; Error is for a run that cannot begin.
RunResult export_commits(const RunRequest& request, const Compare& compare, const Log& log);

}  // namespace archdiff::exports
