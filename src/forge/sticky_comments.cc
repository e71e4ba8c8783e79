#include "forge/sticky_comments.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "support/text.h"

namespace archdiff::forge {
namespace {

constexpr std::string_view kMarkerStart = "<!-- archdiff:";
constexpr std::size_t kMaxKeyBytes = 255;

std::string_view first_line(std::string_view body) {
  return trim(body.substr(0, body.find('\n')));
}

/// A service may store a text with other line ends, or without its trailing space.
bool same_text(std::string_view a, std::string_view b) {
  return std::ranges::equal(split(trim(a), '\n'), split(trim(b), '\n'), {}, trim, trim);
}

}  // namespace

std::string marker(std::string_view topic, std::string_view key) {
  if (key.size() > kMaxKeyBytes) {
    throw Error("--comment-key", fmt::format("is over {} bytes long", kMaxKeyBytes),
                "Choose a short name.");
  }
  return fmt::format("{}{}{}{} -->\n", kMarkerStart, topic, key.empty() ? "" : ":",
                     percent_encode(key));
}

StickyComments::StickyComments(Forge& forge, std::string author)
    : forge_(forge), author_(std::move(author)) {
  refresh();
}

std::optional<Comment> StickyComments::put(const std::string& body, bool may_create) {
  const std::vector<Comment> likely = ours(body, Certainty::Likely);
  if (likely.size() == 1 && same_text(likely.front().body, body)) return likely.front();

  for (int attempt = 1; attempt <= kMaxAttempts; ++attempt) {
    std::vector<Comment> comments = ours(body, Certainty::Confirmed);
    if (comments.empty()) {
      if (auto standing = same_by_a_bot(body)) return standing;
      if (!may_create) return std::nullopt;
      const std::optional<Comment> created = create(body, attempt);
      if (!created) continue;
      comments = ours(body, Certainty::Confirmed);  // a parallel job may have created one too
      if (comments.empty()) return created;
    }
    if (auto kept = keep_oldest(comments, body)) return kept;
    refresh();
  }
  throw Error(forge_.comments_path(), "the comment is listed but cannot be edited",
              "Check that the token may write to pull requests.");
}

void StickyComments::refresh() {
  marked_.clear();
  forge_.api().for_each(forge_.comments_path() + "?per_page=100", [&](const Json& json) {
    Comment comment = forge_.read_comment(json);
    if (comment.body.starts_with(kMarkerStart)) marked_.push_back(std::move(comment));
  });
  // A new comment can push an old one onto the next page, which must not pass for a duplicate.
  std::ranges::sort(marked_, {}, &Comment::id);
  marked_.erase(std::ranges::unique(marked_, {}, &Comment::id).begin(), marked_.end());
}

std::vector<Comment> StickyComments::ours(std::string_view body, Certainty certainty) {
  std::vector<Comment> comments;
  for (const Comment& comment : marked_) {
    if (first_line(comment.body) != first_line(body) || comment.author.empty()) continue;
    std::string author = author_.empty() ? forge_.login(certainty) : author_;
    if (author.empty()) author = forge_.login(Certainty::Likely);
    if (lower_case(comment.author) == lower_case(author)) comments.push_back(comment);
  }
  return comments;
}

/// An App that cannot ask its name learns it only by posting, which notifies everyone. That is not
/// worth it while a bot's comment says all that ours would.
std::optional<Comment> StickyComments::same_by_a_bot(const std::string& body) {
  const auto found = std::ranges::find_if(marked_, [&](const Comment& comment) {
    return comment.author.ends_with("[bot]") && same_text(comment.body, body);
  });
  const bool perhaps_ours =
      found != marked_.end() && author_.empty() && forge_.login(Certainty::Confirmed).empty();
  return perhaps_ours ? std::optional(*found) : std::nullopt;
}

std::optional<Comment> StickyComments::create(const std::string& body, int attempt) {
  Api& api = forge_.api();
  const Request request = api.request("POST", forge_.comments_path(), json_object("body", body));
  const Response response = api.send(request);
  if (response.ok()) {
    Comment created = forge_.read_comment(Json::parse(response.body));
    if (!created.author.empty()) author_ = created.author;  // the one answer that cannot be wrong
    refresh();
    return created;
  }
  if (!in_doubt(response)) api.fail(request, response);

  // There is no idempotency key, so look whether it arrived before sending it again.
  const std::int64_t newest = marked_.empty() ? 0 : marked_.back().id;
  api.back_off(request, response, attempt);
  refresh();
  const auto arrived = std::ranges::find_if(marked_, [&](const Comment& comment) {
    return comment.id > newest && same_text(comment.body, body);
  });
  if (arrived == marked_.end()) return std::nullopt;
  return *arrived;
}

/// Gives nothing if that comment was deleted since it was listed.
std::optional<Comment> StickyComments::keep_oldest(const std::vector<Comment>& comments,
                                                   const std::string& body) {
  Api& api = forge_.api();
  const auto still_there = [&](const Request& request) {
    const Response response = api.send(request);
    if (!response.ok() && response.status != 404) api.fail(request, response);
    return response.ok();
  };
  const Comment& oldest = comments.front();
  if (!same_text(oldest.body, body) &&
      !still_there(api.request(forge_.edit_method(), forge_.comment_path(oldest.id),
                               json_object("body", body)))) {
    return std::nullopt;
  }
  for (const Comment& duplicate : comments | std::views::drop(1)) {
    still_there(api.request("DELETE", forge_.comment_path(duplicate.id)));
  }
  return oldest;
}

}  // namespace archdiff::forge
