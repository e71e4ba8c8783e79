#include "export/shared_files.h"

#include <map>

#include <sys/stat.h>

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;

/// Unlike the time of the last write, this cannot be set back by `cp -p`.
bool has_changed_since(const fs::path& file, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_ctim.tv_sec) +
                 std::chrono::nanoseconds(status.st_ctim.tv_nsec) >=
             time.time_since_epoch();
}

struct RealFile {
  std::string name;
  bool says_nothing = false;  // about the pull request, even if the run did not write it
};

/// The models and their external data, by their real paths.
std::map<fs::path, RealFile> real_files(const Export& exported) {
  std::map<fs::path, RealFile> files;
  std::error_code ignored;
  for (const FoundFile& model : exported.files.models) {
    // A committed link does say which file it means, and two graphs may well read one checkpoint.
    const bool is_chosen =
        fs::is_symlink(model.path, ignored) && fs::read_symlink(model.path, ignored).is_relative();
    files.emplace(fs::canonical(model.path, ignored), RealFile{model.display_name, !is_chosen});
    for (const fs::path& data : data_files_of(model.path, exported.allowed_roots)) {
      const fs::path name = data.lexically_relative(model.path.parent_path());
      files.emplace(fs::canonical(data, ignored),
                    RealFile{fs::path(model.display_name).parent_path() / name});
    }
  }
  files.erase(fs::path());
  return files;
}

}  // namespace

std::vector<SharedFile> shared_files(const Sides<const Export*>& exports,
                                     std::chrono::system_clock::time_point start_of_run) {
  const auto in_base = real_files(*exports.base);
  std::vector<SharedFile> shared;
  for (const auto& [path, file] : real_files(*exports.head)) {
    if (!in_base.contains(path)) continue;
    const bool was_written = has_changed_since(path, start_of_run);
    if (was_written || file.says_nothing) shared.push_back({file.name, was_written});
  }
  return shared;
}

}  // namespace archdiff::exports
