// A model may change though git lists no path that its pattern matches:
//
//   models/net.onnx → ../store/v2.onnx    store/v2.onnx changed, and is models/net.onnx too
//   models/net.onnx, models/weights.bin   weights.bin changed, and net.onnx has that name in it

#include "export/changed_files.h"

#include <algorithm>
#include <ranges>

#include "load/load.h"
#include "workspace/history.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;
using Names = std::map<std::string, std::string>;

constexpr std::size_t kMostLinks = 5'000;
constexpr std::size_t kMostNames = 2'000'000;
constexpr int kMostHops = 6;
constexpr std::size_t kMaxTargetBytes = 4'096;
constexpr std::size_t kMostDataFiles = 200;

bool matches(const workspace::Glob& pattern, std::string_view path) {
  // Of a submodule, or a link to a folder, we know only that something in it changed.
  return path.ends_with('/') ? pattern.may_match_under(path.substr(0, path.size() - 1))
                             : pattern.matches(path);
}

auto starting_with(const Names& names, const std::string& prefix) {
  auto last = names.lower_bound(prefix);
  const auto first = last;
  while (last != names.end() && last->first.starts_with(prefix)) ++last;
  return std::ranges::subrange(first, last);
}

std::string as_prefix(const fs::path& folder) {
  return folder.empty() || folder == "." ? "" : (folder / "").string();
}

/// The names that one link gives to what is in `names`.
void add_aliases(const Names& names, const std::string& link, const fs::path& target,
                 Names& aliases) {
  if (const auto file = names.find(target); file != names.end())
    aliases.emplace(link, file->second);
  const std::string folder = as_prefix(target);
  for (const auto& [name, path] : starting_with(names, folder))
    aliases.emplace(link + "/" + name.substr(folder.size()), path);
  for (fs::path above = target.parent_path(); above.has_filename(); above = above.parent_path()) {
    if (const auto submodule = names.find(as_prefix(above)); submodule != names.end())
      aliases.insert({{link, submodule->second}, {link + "/", submodule->second}});
  }
}

/// False if there are too many. A link to its own folder gives ever more, which are never new
/// files.
bool follow(const std::map<std::string, fs::path>& links, Names& names) {
  for (int hop = 0; hop < kMostHops; ++hop) {
    Names aliases;
    for (const auto& [link, target] : links) {
      add_aliases(names, link, target, aliases);
      if (names.size() + aliases.size() > kMostNames) return false;
    }
    const std::size_t known = names.size();
    names.merge(aliases);
    if (names.size() == known) break;
  }
  return true;
}

/// As a model would spell it. Text forms escape what is not ASCII.
std::string spelling_of(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return {name.begin(),
          std::ranges::find_if(name, [](char byte) { return byte < ' ' || byte > '~'; })};
}

}  // namespace

ChangedFiles::ChangedFiles(const workspace::Repository& repository, Sides<std::string> commits,
                           std::vector<std::string> paths)
    : repository_(repository), commits_(std::move(commits)), paths_(std::move(paths)) {}

const ChangedFiles::Tree& ChangedFiles::tree() {
  if (tree_) return *tree_;
  Tree& tree = tree_.emplace();
  for (const std::string& path : paths_) tree.changed.emplace(path, path);
  for (const std::string& path : workspace::all_paths(repository_, commits_.base))
    tree.all.emplace(path, path);

  std::map<std::string, fs::path> links;
  for (const Side side : kSides) {
    for (const std::string& link : workspace::link_paths(repository_, commits_[side])) {
      if (tree.changed.contains(link)) tree.changed.emplace(link + "/", link);
      if (side == Side::Head) continue;
      tree.is_whole &= links.size() < kMostLinks;
      const auto target = tree.is_whole
                              ? file_content(repository_, commits_.base, link, kMaxTargetBytes)
                              : std::nullopt;
      if (!target) continue;
      // Joined to "" first, so that a slash at its end goes.
      links[link] = (fs::path(link).parent_path() / *target / "").lexically_normal().parent_path();
      tree.all.erase(link);
    }
  }
  tree.is_whole = tree.is_whole && follow(links, tree.changed) && follow(links, tree.all);
  // A link that leads to no tracked file is still there.
  for (const std::string& link : links | std::views::keys) tree.all.emplace(link, link);
  return tree;
}

bool ChangedFiles::touch(const workspace::Glob& pattern) {
  const auto is_match = [&](const std::string& name) { return matches(pattern, name); };
  return std::ranges::any_of(paths_, is_match) || !tree().is_whole ||
         std::ranges::any_of(tree().changed | std::views::keys, is_match);
}

bool ChangedFiles::has_match(const workspace::Glob& pattern) {
  const auto is_match = [&](const std::string& name) { return matches(pattern, name); };
  return std::ranges::any_of(starting_with(tree().all, pattern.fixed_part()) | std::views::keys,
                             is_match) ||
         std::ranges::any_of(tree().all | std::views::keys, is_match);
}

bool ChangedFiles::touch_data_of(const workspace::Glob& models) {
  const std::string fixed = models.fixed_part();
  return std::ranges::any_of(starting_with(tree().all, fixed), [&](const auto& file) {
    const std::string& name = file.first;
    return (name == fixed || (load::has_model_extension(name) && models.matches(name))) &&
           has_new_data(name, file.second);
  });
}

/// Data lies in the model's folder or below, and the model has its name in plain bytes.
bool ChangedFiles::has_new_data(const std::string& name, const std::string& path) {
  std::vector<std::string> texts;
  for (const std::string& changed :
       starting_with(tree().changed, as_prefix(fs::path(name).parent_path())) | std::views::keys) {
    if (!load::has_model_extension(changed)) texts.push_back(spelling_of(changed));
  }
  if (texts.empty()) return false;
  texts.emplace_back("https://git-lfs.github.com/spec/");  // a pointer does not tell
  return texts.size() > kMostDataFiles || file_holds(repository_, commits_.base, path, texts);
}

}  // namespace archdiff::exports
