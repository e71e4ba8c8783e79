#include "forge/gitlab.h"

#include <fmt/format.h>

namespace archdiff::forge {
namespace {

class GitLab final : public Forge {
 public:
  GitLab(const Access& access, std::int64_t number)
      : Forge(access.open({.headers = {{"PRIVATE-TOKEN", access.ci.token}},
                           .permission = "The token needs the `api` scope and the Reporter role; "
                                         "CI_JOB_TOKEN cannot write notes."})),
        path_(fmt::format("/projects/{}/merge_requests/{}", percent_encode(access.ci.repository),
                          number)) {}

  PullRequestState state() override {
    const Json request = look_up(path_);
    page_ = request["web_url"].text();
    PullRequestState result{.head_sha = request["sha"].text()};
    for (const Json& label : request["labels"].items()) result.labels.push_back(label.text());
    return result;
  }

  std::string login(Certainty /*certainty*/) override {
    if (!login_) login_ = look_up("/user")["username"].text();
    return *login_;
  }

  std::string comments_path() const override { return path_ + "/notes"; }

  std::string comment_path(std::int64_t id) const override {
    return fmt::format("{}/notes/{}", path_, id);
  }

  std::string_view edit_method() const override { return "PUT"; }

  Comment read_comment(const Json& json) const override {
    if (json["system"].is_true()) return {};  // GitLab's own words, under a user's name
    const std::int64_t id = json["id"].integer().value_or(0);
    return {.id = id,
            .author = json["author"]["username"].text(),
            .body = json["body"].text(),
            .url = page_.empty() ? "" : fmt::format("{}#note_{}", page_, id)};
  }

 private:
  std::string path_;
  std::string page_;  // notes do not give their own address
  std::optional<std::string> login_;
};

}  // namespace

std::unique_ptr<Forge> connect_to_gitlab(const Access& access, std::int64_t merge_request) {
  return std::make_unique<GitLab>(access, merge_request);
}

}  // namespace archdiff::forge
