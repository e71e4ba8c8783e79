#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sources/tree.h"
#include "support/sides.h"
#include "workspace/repository.h"

namespace archdiff::exports {

/// The code of two commits, which are checked out in `checkouts`. `changed` holds every path that
/// differs between them, uncommitted ones too. Throws Error.
sources::Tree source_tree(const workspace::Repository& repository,
                          const Sides<std::string>& commits,
                          const Sides<std::filesystem::path>& checkouts,
                          const std::vector<std::string>& changed);

}  // namespace archdiff::exports
