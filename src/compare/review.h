#pragma once

#include <filesystem>

#include "compare/compare.h"
#include "config/config.h"
#include "report/report.h"
#include "support/sides.h"

namespace archdiff::compare {

/// Compares each model under its own settings. The report has no sources and no gates yet, and its
/// only warnings are of sizes that were given in vain.
report::Report review(exports::ModelsByName models, const config::Config& config,
                      const Means& means);

/// The same for two model files, or two folders of them. Throws Error if they are neither.
report::Report review_paths(const Sides<std::filesystem::path>& paths, const config::Config& config,
                            const Means& means);

}  // namespace archdiff::compare
