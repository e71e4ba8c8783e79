#pragma once

#include <filesystem>
#include <vector>

#include "workspace/glob.h"
#include "workspace/repository.h"

// Changes to a checkout. Its links are the pull request's and may lead anywhere, so nothing here
// passes through one. Every `path` is relative, and in normal form.
namespace archdiff::workspace {

/// Makes the folder and its parents. False if a file or a link is in the way.
bool make_folder_inside(const std::filesystem::path& root, const std::filesystem::path& path);

void remove_inside(const std::filesystem::path& root, const std::filesystem::path& path);

/// Copies a file or a link. False if `from` lacks it, or `to` has something in its place.
bool copy_between(const std::filesystem::path& from, const std::filesystem::path& to,
                  const std::filesystem::path& path);

/// Copies the matching files that `to` lacks, and returns their paths.
std::vector<std::filesystem::path> copy_missing(const std::filesystem::path& from,
                                                const std::filesystem::path& to,
                                                const Glob& pattern);

/// Links `path` of the user's working tree into `checkout`, except for what git tracks: each side
/// keeps its own version of that, or its lack of one.
void link_untracked(const Repository& repository, const std::filesystem::path& checkout,
                    const std::filesystem::path& path);

}  // namespace archdiff::workspace
