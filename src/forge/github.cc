#include "forge/github.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::forge {
namespace {

constexpr std::string_view kActionsLogin = "github-actions[bot]";

Api open_api(const Access& access) {
  return access.open({.headers = {{"Accept", "application/vnd.github+json"},
                                  {"Authorization", "Bearer " + access.ci.token},
                                  {"X-GitHub-Api-Version", "2022-11-28"}},
                      .permission = is_gitea(access.ci.api_url)
                                        ? "The token needs the scope `write:issue`."
                                        : "The token needs the permission `pull-requests: write`.",
                      // As GitHub asks, to stay under its limits.
                      .write_interval = std::chrono::seconds(is_gitea(access.ci.api_url) ? 0 : 1)});
}

std::string repository_path(std::string_view repository) {
  const auto parts = split(repository, '/');
  const auto is_name = [](std::string_view part) {
    return !part.empty() && part != "." && part != ".." && percent_encode(part) == part;
  };
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_name)) {
    throw Error(repository, "is not the name of a repository", "Give --repo OWNER/NAME.");
  }
  return fmt::format("/repos/{}", repository);
}

class GitHub : public Forge {
 public:
  GitHub(const Access& access, std::int64_t number)
      : Forge(open_api(access)),
        repository_(repository_path(access.ci.repository)),
        number_(number) {}

  PullRequestState state() override {
    const Json pull = look_up(fmt::format("{}/pulls/{}", repository_, number_));
    const auto source = pull["head"]["repo"]["id"].integer();
    const auto target = pull["base"]["repo"]["id"].integer();
    PullRequestState result{.head_sha = pull["head"]["sha"].text(),
                            .from_fork = source && target && source != target};
    for (const Json& label : pull["labels"].items()) result.labels.push_back(label["name"].text());
    return result;
  }

  // /user answers only for a person's token. The workflow's own token and an App's are both
  // refused, and only GraphQL tells those two apart.
  std::string login(Certainty certainty) override {
    if (!login_) login_ = look_up("/user")["login"].text();
    if (!login_->empty()) return *login_;
    if (certainty == Certainty::Confirmed && !bot_login_) bot_login_ = bot_login();
    const std::string name = bot_login_.value_or("");
    return name.empty() && certainty == Certainty::Likely ? std::string(kActionsLogin) : name;
  }

  std::string comments_path() const override { return issue_path() + "/comments"; }

  std::string comment_path(std::int64_t id) const override {
    return fmt::format("{}/issues/comments/{}", repository_, id);
  }

  std::string_view edit_method() const override { return "PATCH"; }

  Comment read_comment(const Json& json) const override {
    return {.id = json["id"].integer().value_or(0),
            .author = json["user"]["login"].text(),
            .body = json["body"].text(),
            .url = json["html_url"].text()};
  }

 protected:
  std::string issue_path() const { return fmt::format("{}/issues/{}", repository_, number_); }

 private:
  std::string bot_login() {
    Request request = api().request("POST", "", json_object("query", "{ viewer { login } }"));
    std::string& path = request.url.target;
    if (path.ends_with("/api/v3")) path.resize(path.rfind('/'));  // Enterprise Server
    path += "/graphql";
    for (int attempt = 1;; ++attempt) {
      const Response response = api().send(request);
      if (in_doubt(response) && response.status != 501) {
        api().back_off(request, response, attempt);
        continue;
      }
      const std::string name = Json::parse(response.body)["data"]["viewer"]["login"].text();
      return name.empty() || name.ends_with("[bot]") ? name : name + "[bot]";
    }
  }

  std::string repository_;
  std::int64_t number_;
  std::optional<std::string> login_;
  std::optional<std::string> bot_login_;
};

class Gitea final : public GitHub {
 public:
  using GitHub::GitHub;

  std::string login(Certainty /*certainty*/) override {
    if (!name_) name_ = look_up("/user")["login"].text();
    if (name_->empty() && !std::exchange(has_reacted_, true)) name_ = name_by_reaction();
    return *name_;
  }

 private:
  /// A token without read:user still learns its name from a reaction, which notifies nobody.
  std::string name_by_reaction() {
    const auto react = [&](std::string_view method) {
      return api().send(
          api().request(method, issue_path() + "/reactions", json_object("content", "eyes")));
    };
    const Response response = react("POST");
    if (response.status == 201) react("DELETE");  // or it was there before
    return response.ok() ? Json::parse(response.body)["user"]["login"].text() : "";
  }

  std::optional<std::string> name_;
  bool has_reacted_ = false;
};

}  // namespace

std::unique_ptr<Forge> connect_to_github(const Access& access, std::int64_t pull_request) {
  if (is_gitea(access.ci.api_url)) return std::make_unique<Gitea>(access, pull_request);
  return std::make_unique<GitHub>(access, pull_request);
}

// The event's own list of pull requests is empty for a fork, and so is the list for the commit.
std::vector<std::int64_t> pull_requests_of(const TriggeringRun& run, const Access& access) {
  const std::string path =
      fmt::format("{}/pulls?state=open&per_page=100&head={}", repository_path(access.ci.repository),
                  percent_encode(run.head_owner + ":" + run.head_branch));
  std::vector<std::int64_t> numbers;
  open_api(access).for_each(path, [&](const Json& pull) {
    const Json head = pull["head"];
    const bool same_head = head["sha"].text() == run.head_sha && run.head_repository_id &&
                           head["repo"]["id"].integer() == run.head_repository_id;
    const bool same_base =
        lower_case(pull["base"]["repo"]["full_name"].text()) == lower_case(access.ci.repository);
    const auto number = pull["number"].integer();
    if (same_head && same_base && number) numbers.push_back(*number);
  });
  return numbers;
}

}  // namespace archdiff::forge
