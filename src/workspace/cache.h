#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace archdiff::workspace {

struct CacheFile {
  std::filesystem::path source;
  std::filesystem::path name;  // relative to the entry
};

/// Folders of files, each kept under a key. An entry appears whole or not at all, and is checked
/// against its manifest before every use, because CI systems copy caches about file by file.
class Cache {
 public:
  explicit Cache(const std::filesystem::path& folder) : folder_(absolute(folder)) {}

  /// The canonical folder that holds the files, if the entry is there and sound.
  std::optional<std::filesystem::path> find(const std::string& key) const;

  /// Replaces a damaged entry, and keeps a sound one. Throws if it cannot write.
  void store(const std::string& key, const std::vector<CacheFile>& files) const;

 private:
  std::filesystem::path entry_for(const std::string& key) const;

  std::filesystem::path folder_;
};

}  // namespace archdiff::workspace
