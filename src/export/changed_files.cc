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
using Names = ChangedFiles::Names;

constexpr std::size_t kMostLinks = 5'000;
constexpr std::size_t kMostNames = 2'000'000;
constexpr int kMostHops = 40;  // as many as Linux follows
constexpr int kMostLoops = 6;
constexpr std::size_t kMaxTargetBytes = 4'096;
constexpr std::size_t kMostDataFiles = 200;

bool matches(const workspace::Glob& pattern, std::string_view path) {
  // Of a submodule, or a link to a folder, we know only that something in it changed.
  return path.ends_with('/') ? pattern.may_match_under(path.substr(0, path.size() - 1))
                             : pattern.matches(path);
}

auto starting_with(const Names& names, const std::string& prefix) {
  return std::ranges::subrange(names.lower_bound(prefix), names.end()) |
         std::views::take_while(
             [prefix](const auto& name) { return name.first.starts_with(prefix); });
}

std::string as_prefix(const fs::path& folder) {
  return folder.empty() || folder == "." ? "" : (folder / "").string();
}

/// The submodule that holds `path`, or the link to a folder that does, if it is among `names`.
const std::string* holder_of(const fs::path& path, const Names& names) {
  for (fs::path above = path.parent_path(); above.has_filename(); above = above.parent_path()) {
    if (const auto found = names.find(as_prefix(above)); found != names.end())
      return &found->second;
  }
  return nullptr;
}

/// The names that one link gives to what is in `names`.
void add_aliases(const Names& names, const std::string& link, const fs::path& target,
                 Names& aliases) {
  if (const auto file = names.find(target); file != names.end())
    aliases.emplace(link, file->second);
  const std::string folder = as_prefix(target);
  for (const auto& [name, path] : starting_with(names, folder))
    aliases.emplace(link + "/" + name.substr(folder.size()), path);
  if (const std::string* holder = holder_of(target, names))
    aliases.insert({{link, *holder}, {link + "/", *holder}});
}

/// Adds the names that links give. False if they do not come to an end.
bool follow(const std::map<std::string, fs::path>& links, Names& names) {
  for (int hop = 0; hop < kMostHops; ++hop) {
    Names aliases;
    for (const auto& [link, target] : links) {
      // A link to a folder above itself gives ever longer names, and no search passes through it.
      if (hop >= kMostLoops && link.starts_with(as_prefix(target))) continue;
      add_aliases(names, link, target, aliases);
      if (names.size() + aliases.size() > kMostNames) return false;
    }
    const std::size_t known = names.size();
    names.merge(aliases);
    if (names.size() == known) return true;
  }
  return false;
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

  std::map<std::string, fs::path> links;
  for (const Side side : kSides) {
    for (const auto& [path, is_link] : workspace::list_tree(repository_, commits_[side])) {
      if (is_link && tree.changed.contains(path)) tree.changed.emplace(path + "/", path);
      if (side == Side::Head) continue;
      tree.is_whole &= !is_link || links.size() < kMostLinks;
      const auto target = is_link && tree.is_whole
                              ? file_content(repository_, commits_.base, path, kMaxTargetBytes)
                              : std::nullopt;
      if (target) {
        // Joined to "" first, so that a slash at its end goes.
        links[path] =
            (fs::path(path).parent_path() / *target / "").lexically_normal().parent_path();
      } else {
        tree.all.emplace_hint(tree.all.end(), path, path);
      }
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
  const fs::path fixed = pattern.fixed_part();
  return holder_of(fixed, tree().all) != nullptr ||
         std::ranges::any_of(starting_with(tree().all, fixed) | std::views::keys, is_match);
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
  texts.emplace_back(load::kLfsPointerStart);  // a pointer does not tell
  return texts.size() > kMostDataFiles || file_holds(repository_, commits_.base, path, texts);
}

}  // namespace archdiff::exports
