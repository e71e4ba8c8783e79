#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workspace/repository.h"

namespace archdiff::workspace {

/// Fills the empty `folder` with the files of `commit`, with its submodules and Git LFS files, and
/// lays `edits` from the user's working tree over them. Returns a warning for each submodule that
/// could not be had, since the export may not need it.
std::vector<std::string> check_out(const Repository& repository, const std::string& commit,
                                   const std::vector<Edit>& edits,
                                   const std::filesystem::path& folder);

}  // namespace archdiff::workspace
