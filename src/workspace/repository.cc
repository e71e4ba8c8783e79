#include "workspace/repository.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <set>

#include <fmt/format.h>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxShallowBytes = std::uint64_t{64} << 20U;

// How to reach a server, and how to write files. Everything else might run the user's programs.
constexpr auto kConnectionSettings = std::to_array<std::string_view>(
    {"http.", "url.", "credential.", "protocol.", "core.sshcommand"});
constexpr auto kContentSettings =
    std::to_array<std::string_view>({"remote.", "lfs.", "core.autocrlf", "core.eol"});

bool starts_with_any(std::string_view key, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return key.starts_with(prefix); });
}

fs::path new_store_folder(const fs::path& scratch) {
  std::string pattern = scratch / "store-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw Error(scratch.string(), "cannot be written: " + system_message(errno),
                "Free some space, or set TMPDIR.");
  }
  return pattern;
}

void copy_if_there(const fs::path& from, const fs::path& to) {
  if (fs::exists(from)) write_file(to, read_file(from, kMaxShallowBytes));
}

void offer(Git& git, const Credentials& credentials) {
  if (credentials.server_url.empty() || credentials.token.empty()) return;
  const std::string key = fmt::format("credential.{}.helper", credentials.server_url);
  git.set_variable("ARCHDIFF_GIT_USER", credentials.user);
  git.set_variable("ARCHDIFF_GIT_TOKEN", credentials.token);
  git.configure(key, "");  // drops the other helpers, which might store the token
  git.configure(key, R"(!f() { printf 'username=%s\npassword=%s\n' )"
                     R"("$ARCHDIFF_GIT_USER" "$ARCHDIFF_GIT_TOKEN"; }; f)");
}

}  // namespace

Repository::Repository(const GitContext& context, const fs::path& git_dir, const fs::path& top)
    : context_(context),
      top_(top),
      store_dir_(new_store_folder(context.scratch)),
      own_(Git(context.environment, git_dir, top).with_work_tree(top)),
      store_(context.environment, store_dir_, top) {
  const auto facts = own_->list({"rev-parse", "--path-format=absolute", "--git-dir", "--git-path",
                                 "objects", "--git-path", "shallow", "--show-object-format"},
                                '\n');
  if (facts.size() != 4) throw Error("git", "is too old", "Install version 2.31 or later.");
  git_dir_ = facts[0];
  own_objects_ = facts[1] + "\n";
  object_format_ = facts[3];
  copy_settings();
  make_store();
  write_file(store_dir_ / "objects/info/alternates", own_objects_);
  copy_if_there(facts[2], store_dir_ / "shallow");
}

Repository::Repository(const GitContext& context, const std::string& url, const Repository& parent)
    : context_(context),
      store_dir_(new_store_folder(context.scratch)),
      store_(context.environment, store_dir_, context.scratch),
      object_format_(parent.object_format_),
      remote_("origin"),
      remote_url_(url) {
  for (const auto& [key, value] : parent.settings_) {
    if (!starts_with_any(key, kConnectionSettings)) continue;
    settings_.emplace_back(key, value);
    store_.configure(key, value);
  }
  store_.configure("remote.origin.url", url);
  // The address is the pull request's word. As in git, it may not lead from a server to our disk.
  if (!is_local(parent.remote_url_)) store_.set_variable("GIT_PROTOCOL_FROM_USER", "0");
  make_store();
}

void Repository::copy_settings() {
  for (const std::string& entry : own_->list({"config", "--local", "--includes", "-z", "--list"})) {
    const std::size_t end = entry.find('\n');
    const auto& [key, value] = settings_.emplace_back(
        entry.substr(0, end), end == std::string::npos ? "true" : entry.substr(end + 1));
    if (key == "lfs.storage") {
      store_.configure(key, (git_dir_ / value).string());
    } else if (starts_with_any(key, kConnectionSettings) ||
               starts_with_any(key, kContentSettings)) {
      store_.configure(key, value);
    }
    const bool names_remote = key.starts_with("remote.") && key.ends_with(".url");
    if (names_remote && (remote_.empty() || key == "remote.origin.url")) {
      remote_ = key.substr(key.find('.') + 1, key.rfind('.') - key.find('.') - 1);
      remote_url_ = value;
    }
  }
}

void Repository::make_store() {
  store_.run({"init", "--quiet", "--bare", "--template=", "--object-format=" + object_format_});
  store_.configure("http.lowSpeedLimit", "1");
  store_.configure("http.lowSpeedTime", "300");
  offer(store_, context_.credentials);
}

std::optional<std::string> Repository::setting(const std::string& key) const {
  const auto found = std::ranges::find(settings_, key, [](const auto& one) { return one.first; });
  return found == settings_.end() ? std::nullopt : std::optional(found->second);
}

bool Repository::is_partial_clone() const {
  return std::ranges::any_of(settings_, [](const auto& setting) {
    return setting.first.starts_with("remote.") && setting.first.ends_with(".promisor");
  });
}

std::optional<std::string> Repository::find(const std::string& name) const {
  return own_->ask({"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
}

std::optional<std::string> Repository::find_remote_branch(const std::string& name) const {
  return remote_.empty() ? std::nullopt : find(fmt::format("refs/remotes/{}/{}", remote_, name));
}

bool Repository::fetch_into_store(const Arguments& what, std::optional<int> depth) const {
  if (remote_.empty()) return false;
  Arguments arguments{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--refmap="};
  if (depth) arguments.push_back(fmt::format("--depth={}", *depth));
  arguments.insert(arguments.end(), {"--end-of-options", remote_});
  arguments.insert(arguments.end(), what.begin(), what.end());
  const ProcessResult result = store_.attempt(std::move(arguments));
  if (!result.succeeded()) {
    context_.log.warning(fmt::format("cannot fetch {}: {}", what.front(), complaint(result)));
  }
  return result.succeeded();
}

std::optional<std::string> Repository::fetch(const std::string& name) const {
  if (remote_.empty()) return std::nullopt;
  const std::string theirs =
      name.starts_with(remote_ + "/") ? name.substr(remote_.size() + 1) : name;
  context_.log.progress("fetching " + theirs);
  const bool shallow = !own_ || fs::exists(store_dir_ / "shallow");
  if (!fetch_into_store({theirs}, shallow ? std::optional(1) : std::nullopt)) return std::nullopt;
  return store_.ask({"rev-parse", "--verify", "--quiet", "FETCH_HEAD^{commit}"});
}

bool Repository::obtain(const std::string& commit) const {
  const auto is_there = [&] {
    return store_.ask({"cat-file", "-e", "--end-of-options", commit + "^{commit}"}).has_value();
  };
  if (is_there() || fetch(commit)) return true;
  // Some servers give out a commit only as part of a branch.
  return !own_ && fetch_into_store({"+refs/heads/*:refs/heads/*"}, std::nullopt) && is_there();
}

std::vector<std::string> Repository::shallow_ends(const std::vector<std::string>& history) const {
  if (!fs::exists(store_dir_ / "shallow")) return {};
  const std::string listing = read_file(store_dir_ / "shallow", kMaxShallowBytes);
  const auto lines = split(listing, '\n');
  const std::set<std::string_view> all_ends(lines.begin(), lines.end());
  std::vector<std::string> ends;
  std::ranges::copy_if(history, std::back_inserter(ends),
                       [&](const std::string& commit) { return all_ends.contains(commit); });
  return ends;
}

bool Repository::deepen(const std::vector<std::string>& ends, int depth) const {
  context_.log.progress("fetching more history");
  return fetch_into_store(ends, depth);
}

std::vector<Edit> Repository::edits() const {
  std::vector<Edit> edits;
  for (const std::string& entry :
       own_->list({"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames",
                   "--ignore-submodules=none"})) {
    Edit edit{.path = entry.substr(3), .untracked = entry.starts_with("??")};
    if (edit.path.ends_with('/')) continue;  // a repository that merely lies here
    const fs::path path = top_ / edit.path;
    std::error_code ignored;
    if (!fs::is_symlink(path, ignored) && fs::exists(path / ".git", ignored)) edit.path += '/';
    edits.push_back(std::move(edit));
  }
  std::ranges::sort(edits, {}, &Edit::path);
  return edits;
}

std::vector<std::string> Repository::tracked(const std::string& path) const {
  return own_->list({"ls-files", "-z", "--", path});
}

void Repository::make_view(const fs::path& folder, const std::string& commit) const {
  const fs::path view = folder / ".git";
  Git(context_.environment, view, folder)
      .run({"init", "--quiet", "--template=", "--object-format=" + object_format_});
  write_file(view / "objects/info/alternates",
             fmt::format("{}{}\n", own_objects_, (store_dir_ / "objects").string()));
  copy_if_there(store_dir_ / "shallow", view / "shallow");
  write_file(view / "HEAD", commit + "\n");
  if (own_) {
    write_file(view / "packed-refs",
               own_->run({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"}));
  }
}

bool is_local(const std::string& url) {
  return url.starts_with("file://") || url.starts_with('/') || !url.contains(':');
}

}  // namespace archdiff::workspace
