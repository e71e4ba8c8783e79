#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workspace/lfs.h"
#include "workspace/repository.h"

namespace archdiff::workspace {

/// When Git LFS files are downloaded.
enum class Lfs : bool { AtOnce, OnRequest };

struct CheckedOut {
  /// One for each submodule that could not be had, since the export may not need it.
  std::vector<std::string> warnings;
  LfsPointers pointers;
};

/// Fills the empty `folder` with the files of `commit` and its submodules, and lays `edits` from
/// the user's working tree over them.
CheckedOut check_out(const Repository& repository, const std::string& commit,
                     const std::vector<Edit>& edits, const std::filesystem::path& folder, Lfs lfs);

}  // namespace archdiff::workspace
