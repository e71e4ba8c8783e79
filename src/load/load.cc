#include "load/load.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "graph/tensor_data.h"
#include "graph/tensor_stream.h"
#include "load/census.h"
#include "load/exported_ranges.h"
#include "load/external_data.h"
#include "load/functions.h"
#include "load/graph_reader.h"
#include "load/messages.h"
#include "load/normal_form.h"
#include "load/refusal.h"
#include "load/text_forms.h"
#include "load/type_reader.h"
#include "support/error.h"
#include "support/large_table.h"
#include "support/text.h"

namespace archdiff::load {
namespace {

namespace fs = std::filesystem;
using graph::Model;

struct Extension {
  std::string_view name;
  Form form = Form::Binary;
  bool only_for_onnx = false;  // so that a folder's other files are not taken for models
};

constexpr auto kExtensions = std::to_array<Extension>({
    {".onnx", Form::Binary, true},
    {".onnxtxt", Form::OnnxText, true},
    {".textproto", Form::ProtobufText, true},
    {".onnxjson", Form::Json, true},
    {".onnxtext", Form::OnnxText},
    {".txtpb", Form::ProtobufText},
    {".pbtxt", Form::ProtobufText},
    {".prototxt", Form::ProtobufText},
    {".json", Form::Json},
});

Extension extension_of(const fs::path& path) {
  const auto* found =
      std::ranges::find(kExtensions, lower_case(path.extension().string()), &Extension::name);
  return found == kExtensions.end() ? Extension{} : *found;
}

constexpr auto kUnreadable = std::to_array<std::string_view>(
    {".ort", ".onnx.gz", ".onnx.bz2", ".onnx.xz", ".onnx.zst", ".onnx.zip", ".onnx.tar.gz"});

/// Any protobuf message may be saved as text. A file that cannot be read gets its error later.
bool has_model_fields(const fs::path& path) {
  try {
    const Source source(path);
    return is_lfs_pointer(source.bytes()) || source.bytes().contains("ir_version") ||
           source.bytes().contains("opset_import");
  } catch (const std::runtime_error&) {
    return true;
  }
}

void refuse_impostors(std::string_view content) {
  if (content.empty()) throw Refusal("is empty", "Check that the export or the download finished.");
  if (is_lfs_pointer(content))
    throw Refusal("is a Git LFS pointer, not the model itself", kLfsRemedy);
  if (content.size() >= 8 && content.substr(4, 4) == "ORTM") {
    throw Refusal("is in ONNX Runtime's ORT format", "Give the .onnx file that it was made from.");
  }
}

/// Many things parse as protobuf, and so does a model that was cut between two fields.
void require_essentials(const ModelMessage& message) {
  const char* missing = message.ir_version <= 0                             ? "IR version"
                        : !message.has_graph                                ? "graph"
                        : message.ir_version >= 3 && message.opsets.empty() ? "opset import"
                                                                            : nullptr;
  if (missing == nullptr) return;
  throw Refusal(fmt::format("has no {}, so it is cut short or not an ONNX model", missing),
                "Export or download it again.");
}

bool has_unknown_parts(const Model& model) {
  const auto has_unknown_fields = [](const auto& item) { return !item.unknown_fields.empty(); };
  const auto is_unknown_attribute = [&](const graph::Attribute& attribute) {
    const auto* types = std::get_if<std::vector<graph::Type>>(&attribute.value);
    return has_unknown_fields(attribute) ||
           (types != nullptr && std::ranges::any_of(*types, load::has_unknown_parts));
  };
  using std::ranges::any_of;
  return has_unknown_fields(model) || any_of(model.graphs, has_unknown_fields) ||
         any_of(model.types, load::has_unknown_parts) ||
         any_of(model.tensors,
                [&](const auto& t) { return has_unknown_fields(t) || !is_known(t.type); }) ||
         any_of(model.nodes,
                [&](const auto& n) {
                  return !n.unknown_fields().empty() || any_of(n.attributes, is_unknown_attribute);
                }) ||
         any_of(model.functions,
                [&](const auto& f) { return any_of(f.parameters, is_unknown_attribute); });
}

void warn_of_missing_values(Model& model, bool read_weights) {
  const std::vector<std::string>& absent_files = model.absent_files;
  const auto count = std::ranges::count_if(model.tensors, [&](const graph::Tensor& tensor) {
    return !tensor.has_data() && (read_weights || !tensor.is_weight);
  });
  if (count == 0) return;
  constexpr std::size_t files_named = 32;
  std::string cause = absent_files.empty() ? "the file has no data for them" : "absent:";
  for (std::size_t i = 0; i < std::min(absent_files.size(), files_named); ++i) {
    cause += (i == 0 ? " " : ", ") + shorten(absent_files[i], 120);
  }
  if (absent_files.size() > files_named)
    cause += fmt::format(" and {} more", absent_files.size() - files_named);
  model.absent_values =
      fmt::format("the values of {} tensor{} were not compared, only type and shape ({})", count,
                  count == 1 ? "" : "s", cause);
}

Model read_binary(Source& source, const fs::path& path, const Options& options) {
  const Census census = take_census(source);
  ModelMessage message = read_model_message(source);
  require_essentials(message);
  Model model{.path = path,
              .producer = std::string(message.producer),
              .producer_version = std::string(message.producer_version),
              .metadata = std::move(message.metadata),
              .ir_version = message.ir_version,
              .opsets = std::move(message.opsets),
              .unknown_fields = std::move(message.unknown)};
  if (model.ir_version < 3) model.opsets.try_emplace("", 1);

  reserve_table(model.nodes, census.nodes);
  reserve_table(model.values, census.values);
  reserve_table(model.tensors, census.tensors);

  ExternalData external(path, options);
  GraphReader reader(model, source, external);
  reader.read_main_graph(message.graph);
  for (const auto function : message.functions)
    reader.read_function(read_function_message(function));
  link_functions(model);
  index_uses(model);
  classify_tensors(model, options.read_weights);
  attach_compiled_networks(model, external);
  mark_defaults(model);
  model.size_ranges = exported_ranges(model, message.graph.range_constraints);

  model.external_bytes = external.total_bytes();
  model.data_files = external.files();
  model.absent_files = external.absent_files();
  warn_of_missing_values(model, options.read_weights);
  if (has_unknown_parts(model)) {
    model.warnings.emplace_back(
        "it has unknown fields or types from a newer ONNX, which were compared as bytes");
  }
  model.unknown_fields += message.training_info;
  return model;
}

Model read_any_form(Source& source, const fs::path& path, const Options& options) {
  refuse_impostors(source.bytes());
  Model model;
  if (const Form form = extension_of(path).form; form == Form::Binary) {
    model = read_binary(source, path, options);
  } else {
    const std::string binary = to_binary(source.bytes(), form);
    Source converted{std::string_view(binary)};
    model = read_binary(converted, path, options);
  }
  model.file_bytes = source.bytes().size();
  return model;
}

template <typename Read>
auto naming_the_file(const fs::path& path, const Options& options, Read read) {
  const std::string name = options.display_name.empty() ? path.string() : options.display_name;
  try {
    return read();
  } catch (const Refusal& refusal) {
    throw Error(name, refusal.what(), refusal.remedy());
  } catch (const std::bad_alloc&) {
    throw Error(name, "its graph does not fit in memory", "Run on a machine with more.");
  }
}

}  // namespace

bool has_model_extension(const fs::path& path) {
  return extension_of(path).only_for_onnx;
}

FileKind kind_of_file(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.starts_with("._")) return FileKind::Other;  // macOS keeps a file's attributes in these
  if (std::ranges::any_of(kUnreadable, [&](std::string_view end) { return name.ends_with(end); }))
    return FileKind::Unreadable;
  const bool is_model = has_model_extension(path) &&
                        (extension_of(path).form != Form::ProtobufText || has_model_fields(path));
  return is_model ? FileKind::Model : FileKind::Other;
}

std::vector<fs::path> data_paths(const Model& model) {
  std::vector<fs::path> paths;
  paths.reserve(model.data_files.size());
  for (const std::string& name : model.data_files)
    paths.push_back((model.path.parent_path() / name).lexically_normal());
  return paths;
}

void check_values(const Model& model, const Options& options) {
  naming_the_file(model.path, options, [&] {
    try {
      for (const graph::Tensor& tensor : model.tensors) digest(tensor);
    } catch (const graph::MiscountedValues&) {
      throw Refusal("a tensor's values do not match its shape in number");
    }
  });
}

Model load_model(const fs::path& path, const Options& options) {
  return naming_the_file(path, options, [&] {
    if (!is_allowed(path, options)) {
      throw Refusal("is a link that leads outside the checkout",
                    "List its target under `link` in the configuration.");
    }
    Source source(path);
    return read_any_form(source, path, options);
  });
}

Model parse_model(std::string_view content, const fs::path& path, const Options& options) {
  return naming_the_file(path, options, [&] {
    Source source(content);
    return read_any_form(source, path, options);
  });
}

}  // namespace archdiff::load
