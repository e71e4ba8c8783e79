#include "examples/example.h"

#include <algorithm>

#include <fmt/format.h>

#include "examples/numpy.h"
#include "graph/tensor_data.h"
#include "load/fields.h"
#include "load/load.h"
#include "load/wire.h"
#include "runtime/message.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::examples {
namespace {

namespace fs = std::filesystem;

/// 3 for "arr_3", with the start "arr_".
std::optional<std::size_t> number_after(std::string_view start, std::string_view name) {
  const auto number =
      name.starts_with(start) ? parse_integer(name.substr(start.size())) : std::nullopt;
  return number >= 0 ? std::optional<std::size_t>(*number) : std::nullopt;
}

/// Of a file in ONNX's layout of test data.
std::optional<Entry::Place> place_of(const fs::path& file) {
  for (const bool is_input : {true, false}) {
    const auto number = number_after(is_input ? "input_" : "output_", file.stem().native());
    if (number && file.extension() == ".pb") return Entry::Place{is_input, *number};
  }
  return std::nullopt;
}

/// The loader knows every way to store a tensor, so the tensor becomes the whole of a model.
std::optional<Entry> parse_tensor_proto(std::string_view content) {
  using namespace load;
  using runtime::Message;
  Message graph;
  graph.part(graph_field::Initializer, Message{std::string(content)}.text(tensor_field::Name, "t"));
  graph.part(graph_field::Output, Message().text(value_info_field::Name, "t"));
  try {
    // It could name any file, whose bytes a message might then show.
    for (const wire::Field& field : wire::Fields(content)) {
      if (field.number == tensor_field::External) return std::nullopt;
    }
    const graph::Model model = parse_model(
        Message().number(model_field::IrVersion, 2).part(model_field::Graph, graph).bytes,
        "tensor.onnx");
    const graph::Tensor& tensor = model.tensors.at(0);
    std::optional<std::string> bytes = read_bytes(tensor, kMaxBytes);
    // An empty tensor may claim any other sizes.
    if (!bytes || !is_known(tensor.type) || !infer::count_elements(tensor.copy_dims()))
      return std::nullopt;
    Entry entry{.array = {tensor.type, tensor.copy_dims(), *std::move(bytes)}};
    for (const wire::Field& field : wire::Fields(content)) {
      if (field.number == tensor_field::Name) entry.name = field.bytes();
    }
    return entry;
  } catch (const std::runtime_error&) {  // an Error, or the wire's Refusal
    return std::nullopt;
  }
}

std::string read_content(const fs::path& file, const std::string& origin) {
  check_size(InputFile(file).size(), origin);
  return read_file(file, kMaxBytes);
}

}  // namespace

std::uint64_t Example::bytes() const {
  std::uint64_t sum = 0;
  for (const Entry& entry : entries) sum += entry.array.bytes.size();
  return sum;
}

std::optional<fs::path> example_of(const fs::path& file) {
  if (lower_case(file.extension().native()) == ".npz") return file;
  return place_of(file).transform([&](Entry::Place /*unused*/) { return file.parent_path(); });
}

std::vector<Entry> parse_entries(std::string_view content, const std::string& origin) {
  std::vector<Entry> entries;
  if (content.starts_with(load::kLfsPointerStart)) {
    throw Error(origin, "is a Git LFS pointer, and not the file itself", "Run 'git lfs pull'.");
  }
  if (content.starts_with("PK")) {
    for (auto& [name, array] : parse_npz(content, origin)) {
      entries.push_back({name, std::move(array)});
      if (const auto number = number_after("arr_", name)) entries.back().place = {true, *number};
    }
  } else if (is_npy(content)) {
    entries.push_back({"", parse_npy(content, origin), Entry::Place()});
  } else if (std::optional<Entry> entry = parse_tensor_proto(content)) {
    entry->place.emplace();
    entries.push_back(*std::move(entry));
  } else {
    throw Error(origin,
                content.starts_with('\x80') ? "is a pickle, which archdiff does not load"
                                            : "is not a whole tensor, nor an .npz file",
                "Save it with numpy.savez, numpy.save or onnx.save_tensor.");
  }
  return entries;
}

Example read_example(const fs::path& path, const std::string& origin) {
  Example example{.origin = origin};
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    example.name = path.stem();
    example.entries = parse_entries(read_content(path, origin), origin);
    return example;
  }
  example.name = (fs::absolute(path) / "").lexically_normal().parent_path().filename();
  std::map<fs::path, Entry::Place> files;
  std::uint64_t bytes = 0;
  for (const fs::path& file : fs::directory_iterator(path, error)) {
    const std::optional<Entry::Place> place = place_of(file);
    if (!place) continue;
    files.emplace(file, *place);
    check_size(bytes += InputFile(file).size(), origin);
  }
  for (const auto& [file, place] : files) {
    const std::string shown = origin / file.filename();
    example.entries.push_back(std::move(parse_entries(read_content(file, shown), shown).front()));
    example.entries.back().place = place;
    check_size(example.bytes(), origin);
  }
  return example;
}

Example read_measured(const std::map<std::string, fs::path>& files) {
  Example example{.name = "measure.inputs", .origin = "measure.inputs", .is_measured = true};
  for (const auto& [name, file] : files) {
    std::vector<Entry> entries = parse_entries(read_content(file, file), file);
    if (entries.size() != 1)
      throw Error(file.string(), "holds several tensors", "Name it under 'examples' instead.");
    example.entries.push_back({name, std::move(entries.front().array)});
  }
  return example;
}

}  // namespace archdiff::examples
