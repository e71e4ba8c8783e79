#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/environment.h"
#include "support/process.h"

namespace archdiff::workspace {

using Arguments = std::vector<std::string>;

/// Runs git on one repository, with no hooks, prompts or housekeeping.
class Git {
 public:
  /// Naming `git_dir` outright also spares us git's refusal of a repository that another user
  /// owns, which is the usual case in a container.
  Git(Environment environment, const std::filesystem::path& git_dir, std::filesystem::path folder);

  /// Settings travel in the environment, so that credentials among them never reach the disk.
  void configure(std::string_view key, std::string_view value);
  void set_variable(const std::string& name, std::string value);
  Git with_work_tree(const std::filesystem::path& folder) const;

  ProcessResult attempt(Arguments arguments) const;
  /// Standard output. Throws Error if git fails.
  std::string run(const Arguments& arguments) const;
  /// Runs the command on `paths`, a few at a time. Throws Error if git fails.
  void run_on(const Arguments& command, std::span<const std::string> paths) const;
  /// Trimmed standard output, or nothing if git fails.
  std::optional<std::string> ask(const Arguments& arguments) const;
  /// The output, cut at each `separator`. Throws Error if git fails.
  std::vector<std::string> list(const Arguments& arguments, char separator = '\0') const;

 private:
  Environment environment_;
  std::filesystem::path folder_;
};

/// The line in which a failed git says why.
std::string complaint(const ProcessResult& result);

/// Without the variables that would point git at the user's repository, as they do in a hook.
Environment without_git_location(Environment environment);

}  // namespace archdiff::workspace
