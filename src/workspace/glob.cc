#include "workspace/glob.h"

#include <algorithm>

#include <fmt/format.h>
#include <fnmatch.h>

#include "support/error.h"
#include "support/text.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

// Links can make a few folders look like any number.
constexpr std::size_t kMaxEntries = 1'000'000;

struct Search {
  const fs::path& root;
  const Glob& glob;
  Links links;
  std::vector<fs::path> found;
  std::vector<fs::path> ancestors;
  std::size_t entries = 0;

  void visit(const fs::path& folder) {
    fs::path real = fs::canonical(root / folder);
    if (std::ranges::contains(ancestors, real)) return;
    ancestors.push_back(std::move(real));
    for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
      if (++entries > kMaxEntries) {
        throw Error(root.string(), fmt::format("is over the limit of {} entries", kMaxEntries),
                    "Keep the models in a folder of their own.");
      }
      const fs::path path = folder / entry.path().filename();
      if (path.filename() == ".git") continue;
      std::error_code broken_link;
      if (entry.is_directory(broken_link) && (links == Links::Follow || !entry.is_symlink())) {
        if (glob.may_match_under(path.native())) visit(path);
      } else if (glob.matches(path.native())) {
        found.push_back(path);
      }
    }
    ancestors.pop_back();
  }
};

}  // namespace

Glob::Glob(std::string_view pattern) {
  for (std::string_view part : split(pattern, '/')) {
    if (part.empty() || part == ".") continue;
    if (part.starts_with("**") && part != "**") {  // workflows write `**.py` for `**/*.py`
      parts_.emplace_back("**");
      part.remove_prefix(1);
    }
    parts_.emplace_back(part);
    for (const std::string_view run : split(part.substr(0, part.find_first_of("?[\\")), '*')) {
      if (run.size() > literal_.size()) literal_ = run;
    }
  }
}

// Follows every position in the pattern that the names so far can lead to, so `**` never
// backtracks.
Glob::Fit Glob::fit(std::string_view path) const {
  std::vector<bool> reached(parts_.size() + 1);
  const auto reach = [&](std::vector<bool>& positions, std::size_t at) {
    for (; !positions[at]; ++at) {
      positions[at] = true;
      if (at == parts_.size() || parts_[at] != "**") break;
    }
  };
  reach(reached, 0);
  for (const std::string_view part : split(path, '/')) {
    if (reached.back()) break;
    const std::string name(part);
    std::vector<bool> next(reached.size());
    for (std::size_t at = 0; at < parts_.size(); ++at) {
      if (!reached[at]) continue;
      if (parts_[at] == "**") {
        reach(next, at);
      } else if (parts_[at] == name || ::fnmatch(parts_[at].c_str(), name.c_str(), 0) == 0) {
        reach(next, at + 1);
      }
    }
    reached = std::move(next);
  }
  if (reached.back()) return Fit::Yes;
  return std::ranges::contains(reached, true) ? Fit::Partly : Fit::No;
}

bool Glob::matches(std::string_view path) const {
  return path.contains(literal_) && fit(path) == Fit::Yes;
}

bool Glob::may_match_under(std::string_view folder) const {
  return fit(folder) != Fit::No;
}

fs::path Glob::fixed_part() const {
  fs::path fixed;
  for (const std::string& part : parts_) {
    if (part.find_first_of("*?[") != std::string::npos) break;
    fixed /= part;
  }
  return fixed;
}

std::vector<fs::path> find_files(const fs::path& root, const Glob& glob, Links links) {
  Search search{root, glob, links};
  try {
    search.visit({});
  } catch (const fs::filesystem_error& error) {
    throw Error(error.path1().string(), "cannot be listed: " + error.code().message(),
                "Check the path and its permissions.");
  }
  std::ranges::sort(search.found);
  return std::move(search.found);
}

}  // namespace archdiff::workspace
