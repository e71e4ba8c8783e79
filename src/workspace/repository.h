#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/environment.h"
#include "support/log.h"
#include "workspace/git.h"

namespace archdiff::workspace {

/// Offered to this one server, when it asks.
struct Credentials {
  std::string server_url;
  std::string user;
  std::string token;
};

struct GitContext {
  Environment environment;
  Credentials credentials;
  std::filesystem::path scratch;
  Log log;
};

struct Edit {
  std::string path;  // a submodule's ends in '/'
  bool untracked = false;
};

/// A repository of the user's, which is only ever read. What has to be fetched goes into a store:
/// a scratch repository that borrows the user's objects and reaches the same remote in the same
/// way. So a checkout that is mounted read-only works, and a shallow one stays as it was.
class Repository {
 public:
  /// `top` is its working tree, or any folder if it has none.
  Repository(const GitContext& context, const std::filesystem::path& git_dir,
             const std::filesystem::path& top);
  /// A submodule of which the user has no clone.
  Repository(const GitContext& context, const std::string& url, const Repository& parent);

  const GitContext& context() const { return context_; }
  const std::filesystem::path& top() const { return top_; }
  const std::filesystem::path& git_dir() const { return git_dir_; }
  const Git& store() const { return store_; }
  const std::string& remote_url() const { return remote_url_; }
  /// From the user's configuration of the repository.
  std::optional<std::string> setting(const std::string& key) const;
  /// Whether git fetches files only once it needs them, as after `git clone --filter`.
  bool is_partial_clone() const;

  /// The commit that the user's clone knows by `name`.
  std::optional<std::string> find(const std::string& name) const;
  std::optional<std::string> find_remote_branch(const std::string& name) const;
  /// Gets a branch, tag or commit from the remote. Logs why, if it cannot.
  std::optional<std::string> fetch(const std::string& name) const;
  /// Whether the commit is there, or could be fetched.
  bool obtain(const std::string& commit) const;
  /// The commits among `history` whose parents a shallow clone lacks.
  std::vector<std::string> shallow_ends(const std::vector<std::string>& history) const;
  bool deepen(const std::vector<std::string>& ends, int depth) const;

  /// Where the working tree differs from HEAD, new files included.
  std::vector<Edit> edits() const;
  /// The files in the index at or under `path`.
  std::vector<std::string> tracked(const std::string& path) const;

  /// Gives `folder` a repository of its own at `commit`, for commands that ask git about their
  /// source. It has the history and the tags, but no remote and none of the user's settings.
  void make_view(const std::filesystem::path& folder, const std::string& commit) const;

 private:
  void make_store();
  void copy_settings();
  bool fetch_into_store(const Arguments& what, std::optional<int> depth) const;

  const GitContext& context_;
  std::filesystem::path top_;
  std::filesystem::path git_dir_;
  std::filesystem::path store_dir_;
  std::optional<Git> own_;
  Git store_;
  std::string object_format_;
  std::string own_objects_;
  std::vector<std::pair<std::string, std::string>> settings_;
  std::string remote_;
  std::string remote_url_;
};

/// Whether `url` names a folder on this machine.
bool is_local(const std::string& url);

}  // namespace archdiff::workspace
