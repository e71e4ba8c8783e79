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

/// By their real paths. `model.onnx.data` goes with `model.onnx`.
std::map<fs::path, std::string> real_files(const FoundFiles& found, bool with_data) {
  std::map<fs::path, std::string> files;
  std::error_code ignored;
  for (const FoundFile& model : found.models) {
    files.emplace(fs::canonical(model.path, ignored), model.display_name);
    for (const char* ending : {".data", "_data"}) {
      if (with_data)
        files.emplace(fs::canonical(model.path.string() + ending, ignored),
                      model.display_name + ending);
    }
  }
  files.erase(fs::path());
  return files;
}

}  // namespace

std::vector<SharedFile> shared_files(const Sides<const FoundFiles*>& found,
                                     std::chrono::system_clock::time_point start_of_run) {
  const auto in_base = real_files(*found.base, /*with_data=*/true);
  const auto models = real_files(*found.head, /*with_data=*/false);
  std::vector<SharedFile> shared;
  for (const auto& [path, name] : real_files(*found.head, /*with_data=*/true)) {
    if (!in_base.contains(path)) continue;
    // Two graphs may well read one checkpoint.
    const bool was_written = has_changed_since(path, start_of_run);
    if (was_written || models.contains(path)) shared.push_back({name, was_written});
  }
  return shared;
}

}  // namespace archdiff::exports
