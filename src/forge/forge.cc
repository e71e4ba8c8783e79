#include "forge/forge.h"

#include <algorithm>

#include <fmt/format.h>

#include "forge/github.h"
#include "forge/gitlab.h"

namespace archdiff::forge {

Json Forge::look_up(std::string_view path) {
  const Request request = api_.request("GET", path);
  const Response response = api_.send(request);
  if (response.status == 401) api_.fail(request, response);  // going on would earn a lock-out
  return response.ok() ? Json::parse(response.body) : Json();
}

constexpr std::string_view kGitLabTraps =
    " If you did set it, untick \"Protect variable\": merge request pipelines do not get protected "
    "variables. On GitLab.com a project token needs a paid plan; a personal one does not.";

Api Access::open(Dialect dialect) const {
  const char* const name =
      ci.service == CiContext::Service::GitHub ? "GITHUB_TOKEN" : "GITLAB_TOKEN";
  if (ci.token.empty()) {
    throw Forbidden(name, "is not set, so nothing can be posted",
                    fmt::format("Set it, or use --dry-run. {}{}", dialect.permission,
                                ci.service == CiContext::Service::GitLab ? kGitLabTraps : ""));
  }
  if (std::ranges::any_of(ci.token, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    throw Error(name, "has characters that no token has", "Set it to the token alone.");
  }
  if (ci.repository.empty()) {
    throw Error("--repo", "the CI system does not name the repository", "Give --repo OWNER/NAME.");
  }
  return {ci.api_url, std::move(dialect), environment, timeout, log};
}

std::unique_ptr<Forge> connect(const Access& access, std::int64_t pull_request) {
  return access.ci.service == CiContext::Service::GitHub ? connect_to_github(access, pull_request)
                                                         : connect_to_gitlab(access, pull_request);
}

}  // namespace archdiff::forge
