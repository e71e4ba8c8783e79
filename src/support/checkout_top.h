#pragma once

#include <filesystem>
#include <optional>

namespace archdiff {

/// The nearest folder that holds a `.git`, from the absolute `folder` upwards. Starts no git.
inline std::optional<std::filesystem::path> checkout_top(std::filesystem::path folder) {
  for (std::error_code ignored; !exists(folder / ".git", ignored); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return std::nullopt;
  }
  return folder;
}

}  // namespace archdiff
