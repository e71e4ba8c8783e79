#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/environment.h"

namespace archdiff::forge {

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
};

CiContext detect_ci(const Environment& environment, const Overrides& overrides);

/// The values of every forge token in the environment, for masking.
std::vector<std::string> forge_secrets(const Environment& environment);

/// The environment that users' commands get.
Environment without_forge_secrets(Environment environment);

}  // namespace archdiff::forge
