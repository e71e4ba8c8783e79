#include "export/commits.h"

#include <fmt/format.h>

#include "support/error.h"
#include "workspace/history.h"

namespace archdiff::exports {
namespace {

using workspace::Repository;

constexpr std::string_view kFetchRemedy =
    "Let the job read the repository, or check out more history (fetch-depth: 0).";

std::string named_commit(const Repository& repository, std::string_view flag,
                         const std::string& ref) {
  if (auto commit = workspace::resolve(repository, ref)) return *commit;
  throw Error(fmt::format("{} {}", flag, ref), "is no commit, here or on the remote",
              "Check the spelling, or fetch it first.");
}

/// A newer push replaces a pull request's test merge, but its own tip can still be compared.
std::string event_head(const Repository& repository, const forge::EventCommits& event) {
  for (const std::string& commit : {event.head, event.pull_request_head}) {
    if (commit.empty()) continue;
    if (auto found = workspace::resolve(repository, commit)) return *found;
  }
  throw Error(event.head, "is the event's commit, but cannot be fetched", kFetchRemedy);
}

std::string fork_point(const Repository& repository, const std::string& tip,
                       const std::string& head) {
  if (auto common = workspace::merge_base(repository, tip, head)) return *common;
  throw Error(fmt::format("{:.7} and {:.7}", tip, head), "have no merge base in this clone",
              "Name a related commit with --base, or check out more history (fetch-depth: 0).");
}

std::string target_tip(const Repository& repository, const std::string& branch) {
  if (branch.empty()) {
    if (auto tip = workspace::default_branch_tip(repository)) return *tip;
    throw Error("the default branch", "cannot be found", "Name the base with --base.");
  }
  if (auto tip = workspace::branch_tip(repository, branch)) return *tip;
  throw Error(branch, "is the base branch, but cannot be fetched", kFetchRemedy);
}

/// Nothing if the event leaves it to the merge base.
std::optional<std::string> event_base(const Repository& repository,
                                      const forge::EventCommits& event, Commits& commits) {
  const auto parents = workspace::parents(repository, commits.sha.head);
  if (parents.size() == 2 && parents[1] == event.pull_request_head) {
    if (repository.obtain(parents[0])) return parents[0];
    throw Error(parents[0], "is the base of the pull request, but cannot be fetched", kFetchRemedy);
  }
  if (event.base.empty()) return std::nullopt;
  if (auto base = workspace::resolve(repository, event.base)) {
    if (event.pull_request_head.empty()) return base;
    // A pull request's base may be a later commit of its target than the one that it grew from.
    return workspace::merge_base(repository, *base, commits.sha.head).value_or(*base);
  }

  // A forced push may have left the old tip unreachable.
  std::string base =
      fork_point(repository, target_tip(repository, event.base_branch), commits.sha.head);
  if (base == commits.sha.head) {
    if (parents.empty() || !repository.obtain(parents[0])) {
      throw Error(event.base, "is the event's base, but cannot be fetched", kFetchRemedy);
    }
    base = parents[0];
  }
  commits.warnings.push_back(
      fmt::format("The commit {:.7} could not be fetched, so base is {:.7}.", event.base, base));
  return base;
}

}  // namespace

Commits choose_commits(const Repository& repository, const Sides<std::string>& refs,
                       const forge::EventCommits& event) {
  Commits commits;
  std::string& head = commits.sha.head;
  if (!refs.head.empty()) {
    head = named_commit(repository, "--head", refs.head);
    commits.head_is_the_events = head == event.head || head == event.pull_request_head;
  } else if (!event.head.empty()) {
    head = event_head(repository, event);
    commits.head_is_the_events = true;
  } else if (auto checked_out = repository.find("HEAD")) {
    head = *checked_out;
    commits.head_is_working_tree = true;
  } else {
    throw Error(repository.top().string(), "has no commit yet", "Commit what base should be.");
  }

  std::optional<std::string> base;
  if (!refs.base.empty()) {
    base = fork_point(repository, named_commit(repository, "--base", refs.base), head);
  } else if (commits.head_is_the_events) {
    base = event_base(repository, event, commits);
  }
  commits.sha.base =
      base ? *base : fork_point(repository, target_tip(repository, event.base_branch), head);
  return commits;
}

}  // namespace archdiff::exports
