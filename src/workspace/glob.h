#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace archdiff::workspace {

/// A pattern for relative paths. `*`, `?` and `[abc]` stay within one name, `**` spans folders,
/// and a pattern that matches a folder matches all that it holds.
class Glob {
 public:
  /// `pattern` is in normal form: no `.` or `..` inside.
  explicit Glob(std::string_view pattern);

  bool matches(std::string_view path) const;
  /// Whether anything under `folder` could match.
  bool may_match_under(std::string_view folder) const;
  /// The names before the first wildcard.
  std::filesystem::path fixed_part() const;

 private:
  enum class Fit : unsigned char { No, Partly, Yes };
  Fit fit(std::string_view path) const;

  std::vector<std::string> parts_;
  std::string literal_;  // every match contains it, and few other paths do
};

enum class Links : bool { Keep, Follow };

/// The sorted, relative paths of all that `glob` matches under `root`, except folders and `.git`.
/// Throws Error for a folder that cannot be listed.
std::vector<std::filesystem::path> find_files(const std::filesystem::path& root, const Glob& glob,
                                              Links links);

}  // namespace archdiff::workspace
