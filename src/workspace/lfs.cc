#include "workspace/lfs.h"

#include "support/file.h"

namespace archdiff::workspace {

namespace fs = std::filesystem;

void LfsPointers::add(const Git& git, const fs::path& folder) {
  Git searching = git;
  searching.set_variable("GIT_LITERAL_PATHSPECS", "0");
  const fs::path real = fs::canonical(folder);
  for (const std::string& path : searching.list({"ls-files", "-z", "--", ":(attr:filter=lfs)"}))
    owners_[real / path] = trees_.size();
  trees_.push_back({git, real});
}

void LfsPointers::forget(const fs::path& path) {
  const fs::path place = fs::canonical(root_) / (path.has_filename() ? path : path.parent_path());
  auto entry = owners_.lower_bound(place);
  while (entry != owners_.end() && lies_under(entry->first, place)) entry = owners_.erase(entry);
}

void LfsPointers::fetch(const std::vector<fs::path>& paths) {
  std::map<std::size_t, Arguments> wanted;
  for (const fs::path& path : paths) {
    std::error_code ignored;
    const auto pointer = owners_.extract(fs::canonical(root_ / path, ignored));
    if (pointer.empty()) continue;
    fs::remove(pointer.key());  // git leaves a file alone that is as it wrote it
    wanted[pointer.mapped()].push_back(
        pointer.key().lexically_relative(trees_[pointer.mapped()].folder));
  }
  for (const auto& [tree, files] : wanted)
    trees_[tree].git.run_on({"checkout-index", "--index"}, files);
}

}  // namespace archdiff::workspace
