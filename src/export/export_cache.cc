#include "export/export_cache.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.h"
#include "support/file.h"

namespace archdiff::exports {
namespace {

namespace fs = std::filesystem;

/// A link is kept as a copy, so it has to pass now the check that loading it would make.
fs::path checked_source(const fs::path& file, const std::vector<fs::path>& allowed_roots) {
  fs::path real = fs::canonical(file);
  const auto holds_it = [&](const fs::path& root) { return lies_under(real, root); };
  if (!fs::is_regular_file(real) || std::ranges::none_of(allowed_roots, holds_it)) {
    throw Error(file.filename().string(), "is not a plain file of the export",
                "Give the models a folder of their own.");
  }
  return real;
}

}  // namespace

ExportCache::ExportCache(const fs::path& folder, const Project& project, const ExportSource& source,
                         Log log)
    : cache_(folder), log_(std::move(log)) {
  const config::Config& config = project.config();
  shared_key_ = fmt::format(
      "format 3\ncommit {}\nkey {:?}\nin {:?}\nsetup {:?}\npython {}\nlink {}\n", source.commit,
      source.user_key, project.folder().native(), config.setup, config.python_path, config.link);
  if (config.lfs) shared_key_ += fmt::format("lfs {}\n", *config.lfs);
  for (const fs::path& name : source.from_head) {
    const fs::path file = source.checkout / name;
    const Hash content =
        fs::is_symlink(file) ? hash_bytes(fs::read_symlink(file).native()) : hash_file(file);
    shared_key_ += fmt::format("from head {:?} {:016x}\n", name.native(), content);
  }
}

std::string ExportCache::key_of(const config::Target& target) const {
  // The key is written into the cache, which outlives the job.
  return log_.mask(fmt::format("{}model {:?}\nexport {:?}\nfiles {}\n", shared_key_, target.name,
                               target.export_command, target.files));
}

std::optional<ExportFolders> ExportCache::find(const config::Target& target) const {
  return cache_.find(key_of(target)).transform([](const fs::path& entry) {
    return ExportFolders{entry / "out", entry / "checkout"};
  });
}

void ExportCache::store(const config::Target& target, const ExportFolders& folders,
                        const FoundFiles& found, const std::vector<fs::path>& allowed_roots) const {
  if (target.export_command.empty()) return;
  std::set<fs::path> homes;
  for (const auto* files : {&found.models, &found.unreadable}) {
    for (const FoundFile& file : *files) homes.insert(file.path.parent_path());
  }
  for (const notes::SideFile& file : found.others) homes.insert(file.path.parent_path());
  try {
    std::vector<workspace::CacheFile> files;
    for (const fs::path& home : homes) {
      const fs::path name = lies_under(home, folders.out)
                                ? "out" / home.lexically_relative(folders.out)
                                : "checkout" / home.lexically_relative(folders.checkout);
      for (const fs::path& file :
           find_files(home, workspace::Glob("**"), workspace::Links::Follow)) {
        files.push_back({checked_source(home / file, allowed_roots), name / file});
      }
    }
    cache_.store(key_of(target), files);
  } catch (const std::runtime_error& error) {
    log_.warning(fmt::format("{} was not cached: {}", label_of(target), error.what()));
  }
}

}  // namespace archdiff::exports
