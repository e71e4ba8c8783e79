#include "export/needed_files.h"

#include <algorithm>

#include "export/discover.h"

namespace archdiff::exports {

namespace fs = std::filesystem;
using config::Target;

bool runs_commands(const config::Config& config, const std::vector<const Target*>& due) {
  return std::ranges::any_of(
      due, [&](const Target* target) { return config.runs_command_for(*target); });
}

std::vector<workspace::Glob> needed_folders(const Project& project,
                                            const std::vector<const Target*>& due) {
  std::vector<workspace::Glob> folders;
  if (runs_commands(project.config(), due) || !project.config().from_head.empty()) return folders;
  for (const Target* target : due) {
    for (const fs::path& pattern : project.paths(target->files)) {
      // Without a wildcard it may name a file, whose data lies beside it.
      const fs::path fixed = workspace::Glob(pattern.native()).fixed_part();
      folders.emplace_back((fixed == pattern ? fixed.parent_path() : fixed).native());
    }
  }
  return folders;
}

workspace::Lfs lfs_mode(const config::Config& config, const std::vector<const Target*>& due) {
  return runs_commands(config, due) && !config.lfs ? workspace::Lfs::AtOnce
                                                   : workspace::Lfs::OnRequest;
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
    for (ExampleFinder examples; const fs::path& model : models) {
      if (pointers.empty()) return;
      std::vector<fs::path> files = data_files_of(model, {fs::canonical(checkout)});
      for (OwnExample& example : examples.beside(model)) files.push_back(std::move(example.path));
      pointers.fetch(files);
    }
  }
}

}  // namespace archdiff::exports
