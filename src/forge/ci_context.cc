#include "forge/ci_context.h"

#include <fmt/format.h>

#include "forge/json.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::forge {
namespace {

using Service = CiContext::Service;

constexpr std::uint64_t kMaxEventBytes = 32U << 20U;  // GitHub caps payloads at 25 MB
constexpr std::string_view kGitHubServer = "https://github.com";
constexpr std::string_view kGitHubApi = "https://api.github.com";

/// Both services write "no commit" as zeros.
std::string commit(const std::string& sha) {
  return sha.find_first_not_of('0') == std::string::npos ? std::string() : sha;
}

/// The 12 of "refs/pull/12/merge" or ".../pr-12-8d492d9".
std::optional<std::int64_t> number_after(std::string_view prefix, std::string_view ref) {
  const std::size_t at = ref.rfind(prefix);
  if (at == std::string_view::npos) return std::nullopt;
  ref.remove_prefix(at + prefix.size());
  return parse_integer(ref.substr(0, ref.find_first_of("/-")));
}

Json read_event(const std::string& path) {
  if (path.empty()) return {};
  Json event = Json::parse(read_file(path, kMaxEventBytes));
  if (!event.is_object()) {
    throw Error(path, "is not the JSON of an event", "Correct GITHUB_EVENT_PATH, or unset it.");
  }
  return event;
}

/// Where the event does not say, a job with secrets to lose assumes the worse.
bool is_fork(const Json& head, const Json& base, const CiContext& ci) {
  if (head.is_null()) return true;  // a fork that was deleted
  if (head["id"].integer() && base["id"].integer()) {
    return head["id"].integer() != base["id"].integer();
  }
  const std::string name = head["full_name"].text();
  if (!name.empty()) return lower_case(name) != lower_case(ci.repository);
  return ci.privileged || head["fork"].is_true();
}

void read_pull_request(const Json& event, CiContext& ci) {
  const Json pull = event["pull_request"];
  for (const Json& number : {event["number"], pull["number"]}) {
    if (number.integer()) ci.pull_request = number.integer();
  }
  for (const Json& label : pull["labels"].items()) ci.labels.push_back(label["name"].text());
  ci.from_fork = is_fork(pull["head"]["repo"], pull["base"]["repo"], ci);
  ci.commits.pull_request_head = pull["head"]["sha"].text();
  // Not base.sha: that is some earlier tip of the branch, and would blame others' commits.
  if (std::string branch = pull["base"]["ref"].text(); !branch.empty()) {
    ci.commits.base_branch = std::move(branch);
  }
  // Under pull_request_target, GITHUB_SHA is the default branch.
  if (ci.privileged || ci.commits.head.empty()) ci.commits.head = ci.commits.pull_request_head;
  // A label still starts a job after the merge, when the branch holds the change and would hide it.
  if (pull["merged"].is_true()) {
    ci.commits.head = ci.commits.pull_request_head;
    ci.commits.base = pull["base"]["sha"].text();
  }
}

void read_triggering_run(const Json& event, CiContext& ci) {
  const Json run = event["workflow_run"];
  const Json head = run["head_repository"];
  ci.triggering_run = {.event = run["event"].text(),
                       .head_sha = run["head_sha"].text(),
                       .head_branch = run["head_branch"].text(),
                       .head_owner = head["owner"]["login"].text(),
                       .head_repository_id = head["id"].integer()};
  ci.from_fork = is_fork(head, event["repository"], ci);
  ci.commits.head = ci.triggering_run->head_sha;
}

void read_github_event(std::string_view name, const Json& event, CiContext& ci) {
  ci.privileged = ci.holds_secrets = name == "pull_request_target" || name == "workflow_run";
  if (ci.commits.base_branch.empty()) {
    ci.commits.base_branch = event["repository"]["default_branch"].text();
  }
  if (name == "workflow_run") {
    read_triggering_run(event, ci);
  } else if (ci.privileged || event["pull_request"].is_object()) {
    read_pull_request(event, ci);
  } else if (name == "merge_group") {
    const Json group = event["merge_group"];
    ci.commits.base = group["base_sha"].text();
    if (std::string head = group["head_sha"].text(); !head.empty()) ci.commits.head = head;
    ci.queued_pull_request = number_after("/pr-", group["head_ref"].text());
  } else if (name == "push" && !event["deleted"].is_true()) {
    ci.commits.base = commit(event["before"].text());
    if (ci.commits.head.empty()) ci.commits.head = commit(event["after"].text());
  }
}

CiContext github_context(const Environment& environment) {
  const auto get = [&](std::string_view name) { return first_set(environment, {name}); };
  CiContext ci{.api_url = get("GITHUB_API_URL"),
               .server_url = get("GITHUB_SERVER_URL"),
               .repository = get("GITHUB_REPOSITORY"),
               .pull_request = number_after("refs/pull/", get("GITHUB_REF")),
               .commits = {.head = get("GITHUB_SHA"), .base_branch = get("GITHUB_BASE_REF")}};
  if (ci.server_url.ends_with('/')) ci.server_url.pop_back();  // as Gitea has it
  if (ci.server_url.empty()) ci.server_url = kGitHubServer;
  if (ci.api_url.empty()) {
    ci.api_url =
        ci.server_url == kGitHubServer ? std::string(kGitHubApi) : ci.server_url + "/api/v3";
  }
  const Json event = read_event(get("GITHUB_EVENT_PATH"));
  if (ci.repository.empty()) ci.repository = event["repository"]["full_name"].text();
  read_github_event(get("GITHUB_EVENT_NAME"), event, ci);
  ci.restricted = !ci.privileged && (ci.from_fork || get("GITHUB_ACTOR") == "dependabot[bot]");

  const auto run = ci.triggering_run ? event["workflow_run"]["id"].integer()
                                     : parse_integer(get("GITHUB_RUN_ID"));
  if (run) ci.run_url = fmt::format("{}/{}/actions/runs/{}", ci.server_url, ci.repository, *run);
  return ci;
}

CiContext gitlab_context(const Environment& environment) {
  const auto get = [&](std::string_view name) { return first_set(environment, {name}); };
  CiContext ci{
      .service = Service::GitLab,
      .api_url = get("CI_API_V4_URL"),
      .server_url = get("CI_SERVER_URL"),
      // CI_PROJECT_ID is the fork, where there is one.
      .repository = first_set(environment, {"CI_MERGE_REQUEST_PROJECT_ID", "CI_PROJECT_ID"}),
      .pull_request = parse_integer(get("CI_MERGE_REQUEST_IID")),
      .commits = {.head = get("CI_COMMIT_SHA"),
                  .base_branch = first_set(
                      environment, {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH"})},
      .run_url = get("CI_JOB_URL")};
  if (!ci.pull_request) {
    ci.commits.base = commit(get("CI_COMMIT_BEFORE_SHA"));
    return ci;
  }
  // The source's tip is named only where the job runs on a merge.
  ci.commits.pull_request_head =
      first_set(environment, {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"});
  // A merge train may squash or rebase, and then the parents of its commit do not tell.
  ci.commits.base = first_set(
      environment, {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA"});
  const std::string labels = get("CI_MERGE_REQUEST_LABELS");
  for (const std::string_view label : split(labels, ',')) {
    if (!label.empty()) ci.labels.emplace_back(label);
  }
  const std::string source = get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID");
  ci.from_fork = ci.restricted = !source.empty() && source != ci.repository;
  ci.holds_secrets = get("CI_PROJECT_ID") == ci.repository;
  return ci;
}

std::string token_for(Service service, const Environment& environment) {
  return service == Service::GitLab ? first_set(environment, {"GITLAB_TOKEN"})
                                    : first_set(environment, {"GITHUB_TOKEN", "GH_TOKEN"});
}

/// The CI system's own forge, unless the flags lead elsewhere: then the address or the token tells.
Service service_to_post_to(Service host, const Environment& environment, const Overrides& flags) {
  if (flags.api_url.contains("/api/v4")) return Service::GitLab;
  if (flags.api_url.contains("/api/v3") || is_gitea(flags.api_url) ||
      flags.api_url.starts_with(kGitHubApi)) {
    return Service::GitHub;
  }
  if (flags.repository.empty() || !token_for(host, environment).empty()) return host;
  const Service other = host == Service::GitHub ? Service::GitLab : Service::GitHub;
  const bool in_actions = environment.contains("GITHUB_ACTIONS");
  return in_actions || token_for(other, environment).empty() ? host : other;
}

std::string files_url_of(const CiContext& ci, const Environment& environment,
                         const Overrides& flags) {
  const bool on_gitlab = ci.service == Service::GitLab;
  const std::string project =
      first_set(environment, {"CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL"});
  if (on_gitlab && flags.repository.empty() && !project.empty()) return project + "/-/blob";
  // A server of one's own has its API under the address of its pages.
  const std::size_t api = flags.api_url.rfind("/api/v");
  std::string server = api != std::string::npos ? flags.api_url.substr(0, api) : ci.server_url;
  if (api == std::string::npos && server == kGitHubServer && !ci.api_url.starts_with(kGitHubApi))
    server.clear();
  if (server.empty() || !ci.repository.contains('/')) return {};
  return fmt::format("{}/{}/{}", server, ci.repository,
                     on_gitlab              ? "-/blob"
                     : is_gitea(ci.api_url) ? "src/commit"
                                            : "blob");
}

}  // namespace

bool is_gitea(std::string_view api_url) {
  return api_url.ends_with("/api/v1") || api_url.ends_with("/api/v1/");
}

CiContext detect_ci(const Environment& environment, const Overrides& overrides) {
  const bool on_gitlab = !first_set(environment, {"GITLAB_CI", "CI_API_V4_URL"}).empty();
  CiContext ci = on_gitlab ? gitlab_context(environment) : github_context(environment);

  const Service service = service_to_post_to(ci.service, environment, overrides);
  if (service != ci.service) {  // one forge's token must never go to the other's address
    ci.service = service;
    ci.server_url = service == Service::GitHub ? kGitHubServer : "";
    ci.api_url = service == Service::GitHub ? kGitHubApi : "";
  }
  ci.token = token_for(service, environment);
  if (!overrides.api_url.empty()) ci.api_url = overrides.api_url;
  if (!overrides.repository.empty()) ci.repository = overrides.repository;
  if (overrides.pull_request) ci.pull_request = overrides.pull_request;
  ci.files_url = files_url_of(ci, environment, overrides);
  return ci;
}

}  // namespace archdiff::forge
