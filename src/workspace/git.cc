#include "workspace/git.h"

#include <charconv>
#include <ranges>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"

namespace archdiff::workspace {

Git::Git(Environment environment, const std::filesystem::path& git_dir,
         std::filesystem::path folder)
    : environment_(without_git_location(std::move(environment))), folder_(std::move(folder)) {
  set_variable("GIT_DIR", git_dir);
  set_variable("GIT_TERMINAL_PROMPT", "0");
  set_variable("GIT_OPTIONAL_LOCKS", "0");  // or `status` would rewrite the user's index
  set_variable("GIT_LITERAL_PATHSPECS", "1");
  set_variable("GIT_DEFAULT_REF_FORMAT", "files");
  set_variable("LC_ALL", "C");
  configure("core.hooksPath", "/dev/null");
  configure("core.fsmonitor", "");
  configure("gc.auto", "0");
  configure("maintenance.auto", "false");
}

void Git::configure(std::string_view key, std::string_view value) {
  std::string& counter = environment_["GIT_CONFIG_COUNT"];
  unsigned count = 0;
  std::from_chars(counter.data(), counter.data() + counter.size(), count);
  counter = std::to_string(count + 1);
  environment_[fmt::format("GIT_CONFIG_KEY_{}", count)] = key;
  environment_[fmt::format("GIT_CONFIG_VALUE_{}", count)] = value;
}

void Git::set_variable(const std::string& name, std::string value) {
  environment_[name] = std::move(value);
}

Git Git::with_work_tree(const std::filesystem::path& folder) const {
  Git git = *this;
  git.folder_ = folder;
  git.set_variable("GIT_WORK_TREE", folder);
  return git;
}

ProcessResult Git::attempt(Arguments arguments) const {
  arguments.insert(arguments.begin(), "git");
  return run_process({.arguments = std::move(arguments),
                      .folder = folder_,
                      .environment = environment_,
                      .keep_output = true});
}

std::string Git::run(const Arguments& arguments) const {
  ProcessResult result = attempt(arguments);
  if (!result.succeeded()) {
    throw Error("git " + arguments.front(), complaint(result),
                "Check the repository, the free space in TMPDIR, and that git is 2.31 or later.");
  }
  return std::move(result.output);
}

void Git::run_on(const Arguments& command, std::span<const std::string> paths) const {
  constexpr std::size_t kPathsPerCommand = 100;
  for (const auto some : paths | std::views::chunk(kPathsPerCommand)) {
    Arguments arguments = command;
    arguments.emplace_back("--");
    arguments.insert(arguments.end(), some.begin(), some.end());
    run(arguments);
  }
}

std::optional<std::string> Git::ask(const Arguments& arguments) const {
  const ProcessResult result = attempt(arguments);
  return result.succeeded() ? std::optional(std::string(trim(result.output))) : std::nullopt;
}

std::vector<std::string> Git::list(const Arguments& arguments, char separator) const {
  const std::string output = run(arguments);
  std::vector<std::string> items;
  for (const std::string_view item : split(output, separator)) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

std::string complaint(const ProcessResult& result) {
  const auto lines = split(trim(result.log), '\n');
  for (const std::string_view line : lines) {
    if (line.starts_with("fatal: ") || line.starts_with("error: ")) return std::string(line);
  }
  return lines.back().empty() ? result.failure : std::string(lines.back());
}

Environment without_git_location(Environment environment) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}) {
    environment.erase(name);
  }
  return environment;
}

}  // namespace archdiff::workspace
