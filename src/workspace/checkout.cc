#include "workspace/checkout.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "workspace/history.h"
#include "workspace/tree.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxSubmoduleDepth = 16;

struct Submodule {
  std::string path;
  std::string commit;
  std::string name;
  std::string url;
  bool wanted = true;
};

/// "../other.git" counts from the parent's address.
std::string absolute_url(std::string_view url, std::string parent) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  while (parent.ends_with('/')) parent.pop_back();
  char separator = '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    const std::size_t last = parent.find_last_of("/:");
    if (url.starts_with("./") || last == std::string::npos) continue;
    separator = parent[last];
    parent.erase(last);
  }
  return fmt::format("{}{}{}", parent, separator, url);
}

std::vector<Submodule> submodules_of(const Repository& repository, const std::string& commit) {
  const auto listing = repository.store().ask(
      {"config", "--blob", commit + ":.gitmodules", "-z", "--get-regexp", "^submodule\\."});
  if (!listing) return {};
  std::map<std::string, Submodule> declared;
  for (const std::string_view entry : split(*listing, '\0')) {  // "submodule.NAME.FIELD\nVALUE"
    const std::string_view key = entry.substr(0, entry.find('\n'));
    if (key.size() == entry.size() || key.find('.') == key.rfind('.')) continue;
    const std::string_view value = entry.substr(key.size() + 1);
    Submodule& submodule = declared[std::string(key.substr(0, key.rfind('.')))];
    submodule.name = key.substr(key.find('.') + 1, key.rfind('.') - key.find('.') - 1);
    if (key.ends_with(".path")) submodule.path = value;
    if (key.ends_with(".url")) submodule.url = value;
    if (key.ends_with(".update")) submodule.wanted = value != "none";
  }

  const std::string parent_url =
      repository.remote_url().empty() ? repository.top().string() : repository.remote_url();
  std::map<std::string, Submodule> by_path;
  for (auto& [section, submodule] : declared) {
    submodule.url =
        repository.setting(section + ".url").value_or(absolute_url(submodule.url, parent_url));
    by_path[submodule.path] = submodule;
  }
  // The tree decides what is a submodule: its paths are ones that git has agreed to write.
  constexpr std::string_view gitlink = "160000 commit ";
  std::vector<Submodule> found;
  for (const std::string& entry : repository.store().list({"ls-tree", "-r", "-d", "-z", commit})) {
    const std::size_t tab = entry.find('\t');
    const auto submodule = by_path.find(entry.substr(tab + 1));
    if (!entry.starts_with(gitlink) || submodule == by_path.end()) continue;
    found.push_back(submodule->second);
    found.back().commit = entry.substr(gitlink.size(), tab - gitlink.size());
  }
  return found;
}

/// The user's clone of a submodule, if they have one that can supply its commit.
std::optional<Repository> own_clone(const Repository& parent, const Submodule& submodule) {
  if (parent.top().empty()) return std::nullopt;
  std::error_code ignored;
  fs::path top = parent.top() / submodule.path;
  fs::path git_dir = top / ".git";
  if (!fs::exists(git_dir, ignored)) {  // head may have moved or removed it
    git_dir = parent.git_dir() / "modules" / submodule.name;
    top = parent.context().scratch;
    const bool escapes = submodule.name.contains("..") || submodule.name.starts_with('/');
    if (escapes || !fs::exists(git_dir / "HEAD", ignored)) return std::nullopt;
  }
  Repository clone(parent.context(), git_dir, top);
  return clone.obtain(submodule.commit) ? std::optional(std::move(clone)) : std::nullopt;
}

using Paths = std::vector<std::string>;

/// Nothing if everything has to be checked out: a link or a submodule may lead anywhere.
std::optional<Paths> needed_files(const Repository& repository, const CheckoutRequest& request) {
  constexpr std::size_t kMostFiles = 2'000;  // for more, one command for all is as quick
  const auto is_link = [&](const Edit& edit) {
    return edit.path.ends_with('/') || fs::is_symlink(repository.top() / edit.path);
  };
  if (request.needed.empty() || std::ranges::any_of(request.edits, is_link)) return std::nullopt;
  // Git asks for a whole tree's missing files in one request, but for named ones one by one.
  if (repository.is_partial_clone()) return std::nullopt;
  Paths files;
  for (const TreeEntry& entry : list_tree(repository, request.commit)) {
    const bool is_file = !entry.is_link && !entry.path.ends_with('/');
    const std::string_view path =
        std::string_view(entry.path).substr(0, entry.path.find_last_not_of('/') + 1);
    const auto needs_it = [&](const Glob& glob) {
      return is_file ? glob.matches(path) : glob.may_match_under(path);
    };
    if (std::ranges::none_of(request.needed, needs_it)) continue;
    if (!is_file || files.size() == kMostFiles) return std::nullopt;
    files.push_back(entry.path);
  }
  return files;
}

class Checkout {
 public:
  Checkout(const fs::path& root, Lfs lfs) : pointers(root), root_(root), lfs_(lfs) {}

  void fill(const Repository& repository, const std::string& commit, const fs::path& folder,
            int depth) {
    if (depth > kMaxSubmoduleDepth) {
      throw Error(folder.lexically_relative(root_).string(),
                  fmt::format("lies under more than {} submodules", kMaxSubmoduleDepth),
                  "Flatten them.");
    }
    write_files(repository, commit, folder);
    for (const Submodule& submodule : submodules_of(repository, commit)) {
      const fs::path place = folder / submodule.path;
      if (const auto clone = own_clone(repository, submodule)) {
        fill(*clone, submodule.commit, place, depth + 1);
      } else if (submodule.wanted) {
        const Repository remote(repository.context(), submodule.url, repository);
        if (remote.obtain(submodule.commit)) {
          fill(remote, submodule.commit, place, depth + 1);
        } else {
          warnings.push_back(fmt::format("The submodule {} could not be fetched at {:.7}",
                                         place.lexically_relative(root_).string(),
                                         submodule.commit));
        }
      }
    }
  }

  void lay_over(const Repository& repository, const std::vector<Edit>& edits,
                const fs::path& folder) {
    // First every removal, because a folder may have become a file, or the other way round.
    for (const Edit& edit : edits) {
      remove_inside(folder, edit.path);
      pointers.forget((folder / edit.path).lexically_relative(root_));
    }
    for (const Edit& edit : edits) {
      if (!edit.path.ends_with('/')) {
        copy_between(repository.top(), folder, edit.path);
        continue;
      }
      const fs::path path = fs::path(edit.path).parent_path();
      const fs::path top = repository.top() / path;
      const Repository submodule(repository.context(), top / ".git", top);
      const auto commit = submodule.find("HEAD");
      if (!commit || !make_folder_inside(folder, path)) continue;
      fill(submodule, *commit, folder / path, 1);
      lay_over(submodule, submodule.edits(), folder / path);
    }
  }

  /// All of them, or `only` those.
  void write_files(const Repository& repository, const std::string& commit, const fs::path& folder,
                   const std::optional<Paths>& only = std::nullopt) {
    repository.make_view(folder, commit);
    Git git = repository.store().with_work_tree(folder);
    git.set_variable("GIT_INDEX_FILE", folder / ".git/index");
    // Whether or not the user ran `git lfs install`. It finds their objects beside the borrowed
    // ones. A file that cannot be had stays a pointer, and so fails only the model that needs it.
    const bool has_lfs = git.ask({"lfs", "version"}).has_value();
    if (has_lfs) {
      git.configure("filter.lfs.process", "git-lfs filter-process");
      git.configure("lfs.skipDownloadErrors", "true");
    }
    Git writing = git;
    if (lfs_ == Lfs::OnRequest) writing.set_variable("GIT_LFS_SKIP_SMUDGE", "1");
    if (only) {
      writing.run({"read-tree", commit});
      writing.run_on({"checkout-index"}, *only);
    } else {
      writing.run({"read-tree", "--reset", "-u", "--no-recurse-submodules", commit});
    }
    if (has_lfs && lfs_ == Lfs::OnRequest) pointers.add(git, folder);
  }

  std::vector<std::string> warnings;
  LfsPointers pointers;

 private:
  fs::path root_;
  Lfs lfs_;
};

}  // namespace

CheckedOut check_out(const Repository& repository, const CheckoutRequest& request,
                     const fs::path& folder) {
  Checkout checkout(folder, request.lfs);
  const std::optional<Paths> only = needed_files(repository, request);
  if (only) {
    checkout.write_files(repository, request.commit, folder, only);
  } else {
    checkout.fill(repository, request.commit, folder, 0);
  }
  checkout.lay_over(repository, request.edits, folder);
  return {std::move(checkout.warnings), std::move(checkout.pointers), only.has_value()};
}

}  // namespace archdiff::workspace
