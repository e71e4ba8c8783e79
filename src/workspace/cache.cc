#include "workspace/cache.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/file.h"
#include "workspace/glob.h"
#include "workspace/scratch.h"
#include "workspace/tree.h"

namespace archdiff::workspace {
namespace {

namespace fs = std::filesystem;

/// Holds the whole key, so that two keys with one hash cannot pass for each other.
std::string manifest_of(const std::string& key, const fs::path& files) {
  std::string manifest = key + "\n";
  for (const fs::path& file : find_files(files, Glob("**"), Links::Keep)) {
    manifest += fmt::format("{:016x} {:?}\n", hash_file(files / file), file.native());
  }
  return manifest;
}

}  // namespace

fs::path Cache::entry_for(const std::string& key) const {
  return folder_ / fmt::format("{:016x}", hash_bytes(key));
}

std::optional<fs::path> Cache::find(const std::string& key) const {
  const fs::path entry = entry_for(key);
  try {
    const std::string manifest = manifest_of(key, entry / "files");
    if (read_file(entry / "manifest", manifest.size()) != manifest) return std::nullopt;
    return fs::canonical(entry / "files");
  } catch (const std::runtime_error&) {
    return std::nullopt;  // absent or damaged: either way the export runs
  }
}

void Cache::store(const std::string& key, const std::vector<CacheFile>& files) const {
  fs::create_directories(folder_);
  const Scratch scratch(folder_);
  const fs::path draft = scratch.path() / "entry";
  for (const CacheFile& file : files) {
    make_folder_inside(scratch.path(), "entry/files" / file.name.parent_path());
    fs::copy_file(file.source, draft / "files" / file.name, fs::copy_options::skip_existing);
  }
  write_file(draft / "manifest", manifest_of(key, draft / "files"));
  if (find(key)) return;  // another job was quicker, and may be reading its entry
  fs::remove_all(entry_for(key));
  fs::rename(draft, entry_for(key));
}

}  // namespace archdiff::workspace
