#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/array.h"

// Real inputs, as their files have them. The readers throw Error.
namespace archdiff::examples {

struct Entry {
  /// Where it goes if no port has its name.
  struct Place {
    bool is_input = true;
    std::size_t number = 0;
  };

  std::string name;
  runtime::Array array;
  std::optional<Place> place;
};

struct Example {
  std::string name;
  std::string origin;  // what messages call it
  std::vector<Entry> entries;
  /// It is `measure.inputs`, of which each model takes what it has a use for.
  bool is_measured = false;

  std::uint64_t bytes() const;
};

/// The example that a file belongs to: itself, or its folder of ONNX's test data. Nothing for a
/// file of another kind.
std::optional<std::filesystem::path> example_of(const std::filesystem::path& file);

/// An .npz or .npy file, or a folder with input_0.pb and so on.
Example read_example(const std::filesystem::path& path, const std::string& origin);

/// From an .npy or .pb file for each input.
Example read_measured(const std::map<std::string, std::filesystem::path>& files);

/// The same as for a file's content, which may also be one TensorProto.
std::vector<Entry> parse_entries(std::string_view content, const std::string& origin);

}  // namespace archdiff::examples
