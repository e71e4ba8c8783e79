#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/environment.h"

namespace archdiff::cli {

/// What `archdiff init` finds out about a repository. Paths in it are relative to `root`.
struct Survey {
  std::filesystem::path root;
  std::string default_branch;
  std::vector<std::string> model_patterns;  // of its model files; empty if it exports them
  std::string export_script;                // may be empty
  std::vector<std::string> other_scripts;   // that might export too, the likeliest first
  /// How the script learns where to write.
  enum class Destination : unsigned char { Unknown, Variable, Flag };
  Destination destination = Destination::Unknown;
  std::string folder_flag;    // as "--out-dir"
  std::string pip_arguments;  // what installs its dependencies
};

/// Of the repository around the current folder, or of that folder if there is none.
Survey survey_repository(const Environment& environment);

}  // namespace archdiff::cli
