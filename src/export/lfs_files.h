#pragma once

#include <filesystem>
#include <vector>

#include "export/project.h"
#include "workspace/checkout.h"

// Which Git LFS files a run downloads. They count against a monthly quota.
namespace archdiff::exports {

/// A command may read any file, unless the configuration names those that it needs.
workspace::Lfs lfs_mode(const config::Config& config,
                        const std::vector<const config::Target*>& due);

/// Downloads what `lfs` names, and the committed models of `due` with their external data.
void fetch_lfs_files(const Project& project, const std::vector<const config::Target*>& due,
                     const std::filesystem::path& checkout, workspace::LfsPointers& pointers);

}  // namespace archdiff::exports
