#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.h"
#include "load/load.h"

namespace archdiff::load {

/// The keys of a tensor's external_data.
struct ExternalRange {
  std::string_view location;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> length;

  void set(std::string_view key, std::string_view value);
};

/// The files beside a model that hold its tensors. Each is checked once.
class ExternalData {
 public:
  ExternalData(const std::filesystem::path& model_path, const Options& options)
      : folder_(model_path.parent_path()), options_(options) {}

  /// Nothing if the file is absent. `needed` is the tensor's size, where its type tells it.
  std::optional<graph::FileSpan> locate(const ExternalRange& range,
                                        std::optional<std::uint64_t> needed);

  std::uint64_t total_bytes() const;
  std::vector<std::string> files() const;
  /// Without the Git LFS pointers that ignoring weights lets pass.
  std::vector<std::string> absent_files() const;

 private:
  struct File {
    std::shared_ptr<const std::filesystem::path> path;  // null if absent
    std::uint64_t size = 0;
    bool is_pointer = false;  // of Git LFS
  };

  File inspect(const std::filesystem::path& relative, std::string_view location) const;

  std::filesystem::path folder_;
  const Options& options_;
  std::map<std::string, File> files_;
};

/// Whether following all links in `path` stays within what the options allow.
bool is_allowed(const std::filesystem::path& path, const Options& options);

}  // namespace archdiff::load
