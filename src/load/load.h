#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"

namespace archdiff::load {

/// How a file begins that stands in for one in Git LFS.
inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs.github.com/spec/";

struct Options {
  /// False: the values of weights are never read, and their absence is no cause for a warning.
  bool read_weights = true;
  /// Canonical folders or files that links to a model or its data may lead into. Empty: anywhere.
  std::vector<std::filesystem::path> allowed_roots;
  /// What errors call the file. Empty: its path.
  std::string display_name;
};

/// Whether the extension, in any letter case, is one of a binary or a text form of ONNX.
bool has_model_extension(const std::filesystem::path& path);

enum class FileKind : std::uint8_t {
  Model,
  Unreadable,  // a model in a form that we do not read
  Other,
};

/// For a file that was found in a folder, rather than named.
FileKind kind_of_file(const std::filesystem::path& path);

/// Throws Error for anything that is not a sound model.
graph::Model load_model(const std::filesystem::path& path, const Options& options = {});

/// The same for a file's content. `path` tells the format and where external data lies.
graph::Model parse_model(std::string_view content, const std::filesystem::path& path,
                         const Options& options = {});

/// Where the model looks for its external data.
std::vector<std::filesystem::path> data_paths(const graph::Model& model);

/// Loading only locates large tensors. This reads them all, and throws Error if one is damaged.
void check_values(const graph::Model& model, const Options& options = {});

}  // namespace archdiff::load
