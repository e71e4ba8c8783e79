#include "workspace/tree.h"

#include <set>

#include "support/file.h"
#include "support/signals.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const fs::path& path) {
  return fs::symlink_status(path).type();
}

bool only_folders_lead_to(fs::path root, const fs::path& path) {
  for (const fs::path& name : path.parent_path()) {
    root /= name;
    if (type_of(root) != fs::file_type::directory) return false;
  }
  return true;
}

bool make_room(const fs::path& root, const fs::path& path) {
  return make_folder_inside(root, path.parent_path()) &&
         type_of(root / path) == fs::file_type::not_found;
}

void link(const fs::path& top, const fs::path& checkout, const fs::path& path,
          const std::set<fs::path>& tracked) {
  if (tracked.contains(path) || path.filename() == ".git") return;
  const auto next = tracked.upper_bound(path);
  const bool holds_tracked = next != tracked.end() && lies_under(*next, path);
  if (!holds_tracked && make_room(checkout, path)) {
    fs::create_symlink(top / path, checkout / path);
  } else if (fs::is_directory(top / path) && make_folder_inside(checkout, path)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(top / path)) {
      link(top, checkout, path / entry.path().filename(), tracked);
    }
  }
}

}  // namespace

bool make_folder_inside(const fs::path& root, const fs::path& path) {
  const auto postponed = postpone_signals();  // or we might refill what the clean-up is emptying
  fs::path folder = root;
  for (const fs::path& name : path) {
    folder /= name;
    if (type_of(folder) == fs::file_type::not_found) fs::create_directory(folder);
    if (type_of(folder) != fs::file_type::directory) return false;
  }
  return true;
}

void remove_inside(const fs::path& root, const fs::path& path) {
  const fs::path named = path.has_filename() ? path : path.parent_path();
  if (only_folders_lead_to(root, named)) fs::remove_all(root / named);
}

bool copy_between(const fs::path& from, const fs::path& to, const fs::path& path) {
  if (!only_folders_lead_to(from, path)) return false;
  const fs::file_type type = type_of(from / path);
  if (type != fs::file_type::regular && type != fs::file_type::symlink) return false;
  if (!make_room(to, path)) return false;
  fs::copy(from / path, to / path, fs::copy_options::copy_symlinks);
  return true;
}

std::vector<fs::path> copy_missing(const fs::path& from, const fs::path& to, const Glob& pattern) {
  std::vector<fs::path> copied;
  for (const fs::path& file : find_files(from, pattern, Links::Keep)) {
    if (copy_between(from, to, file)) copied.push_back(file);
  }
  return copied;
}

void link_untracked(const Repository& repository, const fs::path& checkout, const fs::path& path) {
  const std::vector<std::string> tracked = repository.tracked(path);
  link(repository.top(), checkout, path, {tracked.begin(), tracked.end()});
}

}  // namespace archdiff::workspace
