#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "export/discover.h"
#include "export/export_cache.h"
#include "export/project.h"
#include "report/report.h"
#include "support/log.h"
#include "workspace/side_folder.h"

namespace archdiff::exports {

/// What one target gave on one side. A failure stands for each model that is not among its files.
/// Neither files nor a failure: the side has no such model.
struct Export {
  FoundFiles files;
  std::optional<report::Failure> failure;
  std::vector<std::filesystem::path> allowed_roots;
};

struct ExportRequest {
  const Project& project;
  const workspace::SideFolder& folder;
  const workspace::CommandSettings& commands;
  const std::vector<std::filesystem::path>& linked;  // canonical
  const std::optional<ExportCache>& cache;
  const Log& log;
};

/// Runs the side's set-up and then the commands of `targets`, and gives a result for each. Only
/// base is ever taken from the cache.
std::vector<Export> export_side(const ExportRequest& request,
                                const std::vector<const config::Target*>& targets);

}  // namespace archdiff::exports
