#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace archdiff::exports {

/// STEM.NAME.npz, beside the model STEM.onnx.
struct OwnExample {
  std::string name;
  std::filesystem::path path;
};

/// Lists each folder once.
class ExampleFinder {
 public:
  std::vector<OwnExample> beside(const std::filesystem::path& model);

 private:
  std::map<std::filesystem::path, std::map<std::string, std::vector<OwnExample>>> by_stem_;
};

}  // namespace archdiff::exports
