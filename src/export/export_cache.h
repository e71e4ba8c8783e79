#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "export/discover.h"
#include "export/project.h"
#include "support/log.h"
#include "workspace/cache.h"

namespace archdiff::exports {

/// Where a target's models may lie.
struct ExportFolders {
  std::filesystem::path out;
  std::filesystem::path checkout;
};

/// What a side's files are made from, beyond the configuration.
struct ExportSource {
  std::string commit;
  std::filesystem::path checkout;
  std::vector<std::filesystem::path> from_head;  // the files that it was given
  std::string user_key;
};

/// The exports of one commit. The side is no part of the key, so that what a push exported as head
/// serves the next pull request as base. A fault here only ever costs an export.
class ExportCache {
 public:
  ExportCache(const std::filesystem::path& folder, const Project& project,
              const ExportSource& source, Log log);

  std::optional<ExportFolders> find(const config::Target& target) const;

  /// Keeps the folders in which the models lie, since their external data may be anywhere in them.
  void store(const config::Target& target, const ExportFolders& folders, const FoundFiles& found,
             const std::vector<std::filesystem::path>& allowed_roots) const;

 private:
  std::string key_of(const config::Target& target) const;

  workspace::Cache cache_;
  std::string shared_key_;
  Log log_;
};

}  // namespace archdiff::exports
