#include "export/lfs_files.h"

#include <algorithm>

#include "export/discover.h"

namespace archdiff::exports {

namespace fs = std::filesystem;
using config::Target;

workspace::Lfs lfs_mode(const config::Config& config, const std::vector<const Target*>& due) {
  const bool runs_commands = std::ranges::any_of(
      due, [&](const Target* target) { return config.runs_command_for(*target); });
  return runs_commands && !config.lfs ? workspace::Lfs::AtOnce : workspace::Lfs::OnRequest;
}

void fetch_lfs_files(const Project& project, const std::vector<const Target*>& due,
                     const fs::path& checkout, workspace::LfsPointers& pointers) {
  if (pointers.empty()) return;
  if (const auto& named = project.config().lfs) {
    for (const workspace::Glob& pattern : project.patterns(*named))
      pointers.fetch(find_files(checkout, pattern, workspace::Links::Follow));
  }
  for (const Target* target : due) {
    std::vector<fs::path> models;
    for (FoundFile& file : find_matching(checkout, project.patterns(target->files)).models)
      models.push_back(std::move(file.path));
    pointers.fetch(models);
    for (const fs::path& model : models) {
      if (!pointers.empty()) pointers.fetch(data_files_of(model, {fs::canonical(checkout)}));
    }
  }
}

}  // namespace archdiff::exports
