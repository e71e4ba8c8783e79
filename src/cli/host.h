#pragma once

#include <filesystem>

#include "runtime/settings.h"
#include "support/environment.h"

namespace archdiff::cli {

/// Where this job runs models, if it may. `library` is --runtime. Throws Error if that is no file.
runtime::Host host_for(const std::filesystem::path& library, const Environment& environment);

}  // namespace archdiff::cli
