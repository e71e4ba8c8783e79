#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/config.h"
#include "workspace/glob.h"

namespace archdiff::exports {

/// The configuration, placed in a repository. Paths that come from here count from its top.
class Project {
 public:
  Project(const config::Config& config, const std::filesystem::path& top);

  const config::Config& config() const { return config_; }
  /// Empty if there is no file, or it lies outside the repository.
  const std::filesystem::path& config_file() const { return config_file_; }
  /// Where commands run.
  const std::filesystem::path& folder() const { return folder_; }

  /// Both throw Error for one that leaves the repository.
  std::vector<std::filesystem::path> paths(const std::vector<std::string>& written) const;
  std::vector<workspace::Glob> patterns(const std::vector<std::string>& written) const;

 private:
  const config::Config& config_;
  std::filesystem::path config_file_;
  std::filesystem::path folder_;
};

/// What to call a target in a report when it has given no model to name.
std::string label_of(const config::Target& target);

}  // namespace archdiff::exports
