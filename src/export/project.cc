#include "export/project.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/file.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;

/// With no trailing slash, and empty for the top itself.
fs::path tidy(const fs::path& path) {
  const fs::path normal = (path / "").lexically_normal();
  const fs::path bare = normal.has_filename() ? normal : normal.parent_path();
  return bare == "." ? fs::path() : bare;
}

}  // namespace

Project::Project(const config::Config& config, const fs::path& top) : config_(config) {
  const fs::path folder =
      fs::canonical(config.file.has_parent_path() ? config.file.parent_path() : fs::current_path());
  if (!lies_under(folder, top)) return;
  folder_ = tidy(folder.lexically_relative(top));
  if (!config.file.empty()) config_file_ = folder_ / config.file.filename();
}

std::vector<fs::path> Project::paths(const std::vector<std::string>& written) const {
  std::vector<fs::path> paths;
  for (const std::string& path : written) {
    if (lies_under(paths.emplace_back(tidy(folder_ / path)), "..")) {
      throw Error(config_.file.string(), fmt::format("'{}' lies outside the repository", path),
                  "Commands can reach it by an absolute path in a variable of your own.");
    }
  }
  return paths;
}

std::vector<workspace::Glob> Project::patterns(const std::vector<std::string>& written) const {
  std::vector<workspace::Glob> patterns;
  for (const fs::path& path : paths(written)) patterns.emplace_back(path.native());
  return patterns;
}

std::string label_of(const config::Target& target) {
  return target.name.empty() ? "all models" : target.name;
}

}  // namespace archdiff::exports
