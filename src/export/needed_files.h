#pragma once

#include <filesystem>
#include <vector>

#include "export/project.h"
#include "workspace/checkout.h"

// Which files a run checks out, and which of those in Git LFS it downloads. Downloads count against
// a monthly quota.
namespace archdiff::exports {

bool runs_commands(const config::Config& config, const std::vector<const config::Target*>& due);

/// For workspace::CheckoutRequest: the folders of the committed models. Empty if more may be read.
std::vector<workspace::Glob> needed_folders(const Project& project,
                                            const std::vector<const config::Target*>& due);

/// A command may read any file, unless the configuration names those that it needs.
workspace::Lfs lfs_mode(const config::Config& config,
                        const std::vector<const config::Target*>& due);

/// Downloads what `lfs` names, and the committed models of `due` with their external data.
void fetch_lfs_files(const Project& project, const std::vector<const config::Target*>& due,
                     const std::filesystem::path& checkout, workspace::LfsPointers& pointers);

}  // namespace archdiff::exports
