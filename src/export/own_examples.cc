#include "export/own_examples.h"

#include <set>

#include "load/load.h"

namespace archdiff::exports {

std::vector<OwnExample> ExampleFinder::beside(const std::filesystem::path& model) {
  namespace fs = std::filesystem;
  const fs::path folder = model.parent_path();
  const auto [known, is_new] = by_stem_.try_emplace(folder);
  std::map<std::string, std::vector<OwnExample>>& examples = known->second;
  if (!is_new) return examples[model.stem()];

  std::set<fs::path> archives;
  examples.try_emplace(model.stem());
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    if (file.extension() == ".npz") archives.insert(file.filename());
    if (load::has_model_extension(file)) examples.try_emplace(file.stem());
  }
  // The longest stem wins: model.int8.eager.npz is of model.int8.onnx, if there is one.
  for (const fs::path& archive : archives) {
    fs::path stem = archive.stem();
    if (examples.contains(stem)) continue;
    while (stem.has_extension() && !examples.contains(stem)) stem = stem.stem();
    if (examples.contains(stem))
      examples[stem].push_back(
          {archive.stem().string().substr(stem.native().size() + 1), folder / archive});
  }
  return examples[model.stem()];
}

}  // namespace archdiff::exports
