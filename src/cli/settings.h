#pragma once

#include <filesystem>

#include "cli/options.h"
#include "config/config.h"

namespace archdiff::cli {

/// The configuration, with the flags over it: they win for every model.
config::Config load_settings(const std::filesystem::path& file, const ComparisonOptions& flags);

}  // namespace archdiff::cli
