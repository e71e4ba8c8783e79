#pragma once

#include <filesystem>
#include <vector>

#include "report/report.h"

namespace archdiff::publish {

/// Reads saved reports as untrusted data, and makes one of them, in whatever order they are given.
/// A folder stands for every report.json under it. Where a shard is missing the result is
/// `incomplete`, and a warning in it says which. Throws Error for reports that do not belong
/// together.
report::Report merge_reports(const std::vector<std::filesystem::path>& paths);

}  // namespace archdiff::publish
