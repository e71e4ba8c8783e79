#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workspace/glob.h"
#include "workspace/lfs.h"
#include "workspace/repository.h"

namespace archdiff::workspace {

/// When Git LFS files are downloaded.
enum class Lfs : bool { AtOnce, OnRequest };

struct CheckedOut {
  /// One for each submodule that could not be had, since the export may not need it.
  std::vector<std::string> warnings;
  LfsPointers pointers;
  bool is_partial = false;  // files that are not needed were left out
};

struct CheckoutRequest {
  std::string commit;
  std::vector<Edit> edits;  // from the user's working tree, to be laid over it
  Lfs lfs = Lfs::AtOnce;
  /// If there are any, only what they match has to be there. In a large repository, writing the
  /// rest would be most of a run.
  std::vector<Glob> needed;
};

/// Fills the empty `folder` with the files of a commit and its submodules.
CheckedOut check_out(const Repository& repository, const CheckoutRequest& request,
                     const std::filesystem::path& folder);

}  // namespace archdiff::workspace
