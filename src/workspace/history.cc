#include "workspace/history.h"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::workspace {
namespace {

constexpr std::array kDepths{32, 512, std::numeric_limits<int>::max()};

// Modes of entries in a tree.
constexpr std::string_view kSymlink = "120000";
constexpr std::string_view kGitlink = "160000";

/// Deepens the history that `range` lists, if it is cut off anywhere. False if nothing came.
bool deepen(const Repository& repository, Arguments range, int depth) {
  range.insert(range.begin(), "rev-list");
  const auto ends = repository.shallow_ends(repository.store().list(range, '\n'));
  return !ends.empty() && repository.deepen(ends, depth);
}

}  // namespace

std::optional<std::string> resolve(const Repository& repository, const std::string& ref) {
  if (auto commit = repository.find(ref)) return commit;

  const std::string name = ref.substr(0, ref.find_first_of("~^"));
  auto start = repository.find(name);
  if (!start) start = repository.find_remote_branch(name);
  if (!start && !name.empty()) start = repository.fetch(name);
  if (!start || name == ref) return start;

  const Arguments question{"rev-parse", "--verify", "--quiet",
                           *start + ref.substr(name.size()) + "^{commit}"};
  auto commit = repository.store().ask(question);
  for (const int depth : kDepths) {
    if (commit || !deepen(repository, {*start}, depth)) break;
    commit = repository.store().ask(question);
  }
  return commit;
}

std::optional<std::string> branch_tip(const Repository& repository, const std::string& branch) {
  return repository.find_remote_branch(branch)
      .or_else([&] { return repository.fetch("refs/heads/" + branch); })
      .or_else([&] { return repository.find("refs/heads/" + branch); });
}

std::optional<std::string> default_branch_tip(const Repository& repository) {
  for (const std::string name : {"HEAD", "main", "master"}) {
    if (auto commit = repository.find_remote_branch(name)) return commit;
  }
  for (const std::string name : {"main", "master", "trunk"}) {
    if (auto commit = repository.find("refs/heads/" + name)) return commit;
  }
  if (!repository.remote_url().empty()) return repository.fetch("HEAD");
  const auto tips = Git(repository.context().environment, repository.git_dir(), repository.top())
                        .list({"rev-parse", "--branches"}, '\n');
  return tips.size() == 1 ? std::optional(tips.front()) : std::nullopt;
}

// A common ancestor in a shallow clone may hide a later one behind a cut. It is the true merge base
// only if nothing between it and the two commits is cut off.
std::optional<std::string> merge_base(const Repository& repository, const std::string& one,
                                      const std::string& other) {
  const Arguments question{"merge-base", one, other};
  auto common = repository.store().ask(question);
  for (const int depth : kDepths) {
    if (common == one || common == other) break;
    Arguments between{one, other};
    if (common) between.push_back("^" + *common);
    if (!deepen(repository, between, depth)) break;
    common = repository.store().ask(question);
  }
  return common;
}

std::vector<std::string> parents(const Repository& repository, const std::string& commit) {
  // Only the raw commit still lists them at the end of a shallow history.
  const std::string text = repository.store().run({"cat-file", "commit", commit});
  constexpr std::string_view label = "parent ";
  std::vector<std::string> found;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty()) break;
    if (line.starts_with(label)) found.emplace_back(line.substr(label.size()));
  }
  return found;
}

std::vector<std::string> changed_paths(const Repository& repository, const std::string& base,
                                       const std::string& head) {
  // In turn ":OLD_MODE NEW_MODE ..." and the path.
  const auto fields = repository.store().list(
      {"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", base, head});
  std::vector<std::string> paths;
  for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
    const bool submodule = fields[i].substr(0, sizeof ":160000 160000").contains(kGitlink);
    paths.push_back(fields[i + 1] + (submodule ? "/" : ""));
  }
  return paths;
}

std::vector<TreeEntry> list_tree(const Repository& repository, const std::string& commit) {
  std::vector<TreeEntry> entries;
  for (const std::string& line : repository.store().list({"ls-tree", "-r", "-z", commit})) {
    entries.push_back({line.substr(line.find('\t') + 1) + (line.starts_with(kGitlink) ? "/" : ""),
                       line.starts_with(kSymlink)});
  }
  return entries;
}

bool file_holds(const Repository& repository, const std::string& commit, const std::string& path,
                const std::vector<std::string>& texts) {
  Arguments arguments{"grep", "--files-without-match", "--fixed-strings"};
  for (const std::string& text : texts) arguments.insert(arguments.end(), {"-e", text});
  arguments.insert(arguments.end(), {commit, "--", path});
  return repository.store().attempt(std::move(arguments)).output.empty();
}

std::optional<std::string> file_content(const Repository& repository, const std::string& commit,
                                        const std::string& path, std::size_t max_bytes) {
  const std::string object = fmt::format("{}:{}", commit, path);
  const auto size = repository.store().ask({"cat-file", "-s", object});
  if (!size || std::stoull(*size) > max_bytes) return std::nullopt;
  ProcessResult result = repository.store().attempt({"cat-file", "blob", object});
  return result.succeeded() ? std::optional(std::move(result.output)) : std::nullopt;
}

}  // namespace archdiff::workspace
