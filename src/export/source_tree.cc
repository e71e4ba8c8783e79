#include "export/source_tree.h"

#include <algorithm>
#include <set>

#include "sources/paths.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"
#include "workspace/history.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;

/// "12,3" or "12", from a hunk's header.
sources::Range range_in(std::string_view text) {
  const std::vector<std::string_view> numbers = split(text, ',');
  const auto number = [](std::string_view digits) {
    return static_cast<std::uint32_t>(parse_integer(digits).value_or(0));
  };
  return {number(numbers.front()), numbers.size() > 1 ? number(numbers.back()) : 1};
}

/// The patch names each file by its position in `paths`.
std::vector<sources::Hunk> hunks_in(std::string_view patch, const std::vector<std::string>& paths) {
  std::vector<sources::Hunk> hunks;
  Sides<std::string> path;
  for (const std::string_view line : split(patch, '\n')) {
    if (line.starts_with("--- ") || line.starts_with("+++ ")) {
      const std::string_view name = line.substr(line.rfind('/') + 1);
      const auto number = parse_integer(name.substr(0, name.find_first_not_of("0123456789")));
      path[line.front() == '-' ? Side::Base : Side::Head] = number ? paths.at(*number) : "";
    } else if (line.starts_with("@@ ")) {
      const std::vector<std::string_view> words = split(line, ' ');
      hunks.push_back({path, {range_in(words.at(1).substr(1)), range_in(words.at(2).substr(1))}});
    }
  }
  return hunks;
}

}  // namespace

sources::Tree source_tree(const workspace::Repository& repository,
                          const Sides<std::string>& commits, const Sides<fs::path>& checkouts,
                          const std::vector<std::string>& changed) {
  std::set<std::string> touched;
  std::ranges::copy_if(changed, std::inserter(touched, touched.end()), sources::is_source);
  const std::vector<std::string> paths(touched.begin(), touched.end());

  sources::Tree tree{checkouts, {.head = touched}};
  for (const Side side : kSides) {
    for (workspace::TreeEntry& entry : workspace::list_tree(repository, commits[side])) {
      if (entry.path.ends_with(".py") || touched.contains(entry.path))
        tree.files[side].insert(std::move(entry.path));
    }
  }
  if (paths.empty()) return tree;

  // Git compares copies, so that uncommitted changes count and no name has to be unquoted.
  const TemporaryFolder copies(repository.context().scratch);
  for (const Side side : kSides) {
    const fs::path folder = copies.path() / name_of(side);
    fs::create_directory(folder);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (const auto text = tree.read(side, paths[i]))
        append_to_file(folder / std::to_string(i), *text);
    }
  }
  const ProcessResult diff = repository.store().attempt(
      {"diff", "--no-index", "--unified=0", "--inter-hunk-context=0", "--find-renames", "--text",
       "--ignore-cr-at-eol", "--no-color", "--no-ext-diff", "--no-textconv",
       "--output-indicator-old=<", "--output-indicator-new=>", copies.path() / name_of(Side::Base),
       copies.path() / name_of(Side::Head)});
  // It also fails to say that there are differences.
  if (!diff.succeeded() && diff.output.empty())
    throw Error("git diff", workspace::complaint(diff), "Check the free space in TMPDIR.");
  tree.hunks = hunks_in(diff.output, paths);
  return tree;
}

}  // namespace archdiff::exports
