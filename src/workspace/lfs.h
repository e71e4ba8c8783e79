#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "workspace/git.h"

namespace archdiff::workspace {

/// The Git LFS files of a checkout that have not been downloaded. Paths count from its top.
class LfsPointers {
 public:
  explicit LfsPointers(std::filesystem::path root) : root_(std::move(root)) {}

  /// Notes those that `git`, which can download them, has written into `folder`.
  void add(const Git& git, const std::filesystem::path& folder);
  /// For a file or a folder that has been replaced.
  void forget(const std::filesystem::path& path);

  bool empty() const { return owners_.empty(); }
  /// Downloads those of `paths` that are pointers, or links to pointers.
  void fetch(const std::vector<std::filesystem::path>& paths);

 private:
  struct WorkTree {
    Git git;
    std::filesystem::path folder;
  };

  std::filesystem::path root_;
  std::vector<WorkTree> trees_;                          // the repository and its submodules
  std::map<std::filesystem::path, std::size_t> owners_;  // a position in `trees_`, by absolute path
};

}  // namespace archdiff::workspace
