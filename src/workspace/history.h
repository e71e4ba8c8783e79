#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workspace/repository.h"

// Questions about commits, with the same answers in a shallow clone as in a full one.
namespace archdiff::workspace {

/// The commit that the user means by `ref`, as in "main", "origin/main", "v1.2" or "HEAD~2".
std::optional<std::string> resolve(const Repository& repository, const std::string& ref);

/// The tip of a branch, as the remote has it where there is one.
std::optional<std::string> branch_tip(const Repository& repository, const std::string& branch);

std::optional<std::string> default_branch_tip(const Repository& repository);

std::optional<std::string> merge_base(const Repository& repository, const std::string& one,
                                      const std::string& other);

/// The parents themselves may still have to be obtained.
std::vector<std::string> parents(const Repository& repository, const std::string& commit);

/// Both names of a renamed file count. A submodule's path ends in '/'.
std::vector<std::string> changed_paths(const Repository& repository, const std::string& base,
                                       const std::string& head);

struct TreeEntry {
  std::string path;  // a submodule's ends in '/'
  bool is_link = false;
};

/// All but the folders, sorted by path.
std::vector<TreeEntry> list_tree(const Repository& repository, const std::string& commit);

/// Whether a file holds any of `texts`. In doubt, it does.
bool file_holds(const Repository& repository, const std::string& commit, const std::string& path,
                const std::vector<std::string>& texts);

std::optional<std::string> file_content(const Repository& repository, const std::string& commit,
                                        const std::string& path, std::size_t max_bytes);

}  // namespace archdiff::workspace
