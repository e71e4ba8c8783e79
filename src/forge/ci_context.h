#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/environment.h"

namespace archdiff::forge {

/// For one request to the API. GitHub itself gives up after 10 s.
inline constexpr std::chrono::seconds kDefaultTimeout{15};

/// --repo, --pr and --api-url: each wins over what the CI system says.
struct Overrides {
  std::string repository;
  std::optional<std::int64_t> pull_request;
  std::string api_url;
};

/// What the CI event says should be compared. Any field may be empty.
struct EventCommits {
  std::string head;  // the commit that the job is for, perhaps a test merge
  /// The pull request's own tip. If `head` is a merge and this is its second parent, base is its
  /// first parent.
  std::string pull_request_head;
  std::string base;         // else this commit: a push's `before`, a merge group's base
  std::string base_branch;  // else the merge base with this branch
};

/// The run whose end started a workflow_run job. GitHub wrote this, so it can be trusted.
struct TriggeringRun {
  std::string event;
  std::string head_sha;
  std::string head_branch;
  std::string head_owner;
  std::optional<std::int64_t> head_repository_id;
};

/// What the CI system's variables and event file say about this job.
struct CiContext {
  enum class Service : std::uint8_t { GitHub, GitLab };

  Service service = Service::GitHub;
  std::string api_url;
  std::string server_url;
  std::string repository;
  std::string token;
  std::optional<std::int64_t> pull_request;
  std::vector<std::string> labels;
  EventCommits commits;
  bool from_fork = false;
  /// The event gives the job a write token and secrets even for a fork, as pull_request_target.
  bool privileged = false;
  /// It is privileged, or a pipeline that GitLab runs in the project that a fork asks to merge
  /// into.
  bool holds_secrets = false;
  /// The service withholds write access from this job by design: a fork's, or Dependabot's.
  bool restricted = false;
  /// The pull request that a merge queue is testing. Its labels count, but it gets no comment.
  std::optional<std::int64_t> queued_pull_request;
  std::optional<TriggeringRun> triggering_run;
  std::string files_url;  // what "/SHA/PATH" follows in the address of a file's page; may be empty
  std::string run_url;    // the page of the run that made the report
};

/// Sends nothing. Throws Error if the event file cannot be read.
CiContext detect_ci(const Environment& environment, const Overrides& overrides);

/// The values of every forge token in the environment, for masking.
std::vector<std::string> forge_secrets(const Environment& environment);

/// The environment that users' commands get.
Environment without_forge_secrets(Environment environment);

/// It has GitHub's API, and its jobs GitHub's variables, but for a few things.
bool is_gitea(std::string_view api_url);

}  // namespace archdiff::forge
