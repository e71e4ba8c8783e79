#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "forge/forge.h"

namespace archdiff::forge {

/// GitHub's limit, however it is counted, and well within GitLab's.
inline constexpr std::size_t kMaxCommentBytes = 65'536;

/// The hidden first line, newline included, by which a comment is found again. Comments that are
/// already posted depend on its spelling.
std::string marker(std::string_view topic, std::string_view key);

/// Keeps one comment of ours for each marker. Anyone can paste a marker, and a token that may
/// write can edit anyone's comment, so a comment is ours only if its author is too.
class StickyComments {
 public:
  /// Reads the pull request's comments. An empty `author` means whoever the token is.
  StickyComments(Forge& forge, std::string author);

  /// Makes our comment with the marker that `body` begins with read `body`, writing only what has
  /// to be written. Gives nothing if there is no such comment and none may be created.
  std::optional<Comment> put(const std::string& body, bool may_create);

 private:
  void refresh();
  /// Ours with the marker of `body`, oldest first.
  std::vector<Comment> ours(std::string_view body, Certainty certainty);
  std::optional<Comment> same_by_a_bot(const std::string& body);
  std::optional<Comment> create(const std::string& body, int attempt);
  std::optional<Comment> keep_oldest(const std::vector<Comment>& comments, const std::string& body);

  Forge& forge_;
  std::string author_;
  std::vector<Comment> marked_;  // by anyone, oldest first
};

}  // namespace archdiff::forge
