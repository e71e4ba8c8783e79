#include "runtime/tensor_file.h"

#include <charconv>
#include <map>

#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "load/fields.h"
#include "load/load.h"
#include "runtime/message.h"
#include "support/checked.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using enum graph::DataType;

constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 30U;
constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// What stands between `open` and `close` after `key`, in the Python dictionary of a .npy header.
std::optional<std::string_view> entry(std::string_view header, std::string_view key, char open,
                                      char close) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t start = header.find(open, at + key.size());
  const std::size_t end = header.find(close, start + 1);
  if (start == std::string_view::npos || end == std::string_view::npos) return std::nullopt;
  return header.substr(start + 1, end - start - 1);
}

std::optional<Array> parse_npy(std::string_view content) {
  if (content.size() < 12) return std::nullopt;
  const unsigned length_bytes = content[kNpyMagic.size()] == 1 ? 2 : 4;
  const std::size_t data_start =
      8 + length_bytes + graph::bits_at(content.substr(8), 0, 8 * length_bytes);
  const std::string_view header = content.substr(0, data_start);
  const std::map<std::string_view, graph::DataType> types{
      {"<f2", Float16}, {"<f4", Float},  {"<f8", Double}, {"|b1", Bool},
      {"|i1", Int8},    {"<i2", Int16},  {"<i4", Int32},  {"<i8", Int64},
      {"|u1", Uint8},   {"<u2", Uint16}, {"<u4", Uint32}, {"<u8", Uint64}};
  const auto type = types.find(entry(header, "'descr'", '\'', '\'').value_or(""));
  const auto shape = entry(header, "'shape'", '(', ')');
  if (type == types.end() || !shape || header.contains("True") || data_start > content.size())
    return std::nullopt;

  Array array{.type = type->second, .bytes = std::string(content.substr(data_start))};
  for (const std::string_view part : split(*shape, ',')) {
    const std::string_view size = trim(part);
    if (!size.empty()) std::from_chars(size.begin(), size.end(), array.dims.emplace_back(-1));
  }
  const auto elements = infer::count_elements(array.dims);
  if (!elements || checked_multiply(*elements, bit_width(array.type) / 8) != array.bytes.size())
    return std::nullopt;
  return array;
}

/// The loader knows every way to store a tensor, so the tensor becomes the whole of a model.
std::optional<Array> parse_tensor_proto(const std::string& content,
                                        const std::filesystem::path& path) {
  using namespace load;
  Message graph;
  graph.part(graph_field::Initializer, Message{content}.text(tensor_field::Name, "t"));
  graph.part(graph_field::Output, Message().text(value_info_field::Name, "t"));
  try {
    const graph::Model model = parse_model(
        Message().number(model_field::IrVersion, 2).part(model_field::Graph, graph).bytes,
        path.parent_path() / "tensor.onnx");
    const graph::Tensor& tensor = model.tensors.at(0);
    return read_bytes(tensor, kMaxFileBytes).transform([&](std::string bytes) {
      return Array{tensor.type, tensor.copy_dims(), std::move(bytes)};
    });
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Array read_tensor_file(const std::filesystem::path& path) {
  const std::string content = read_file(path, kMaxFileBytes);
  auto array =
      content.starts_with(kNpyMagic) ? parse_npy(content) : parse_tensor_proto(content, path);
  if (!array || !is_known(array->type)) {
    throw Error(
        path.string(), "is not a whole tensor in a form that archdiff reads",
        "Save numbers with numpy.save(path, numpy.ascontiguousarray(x)), or use onnx.save_tensor.");
  }
  return *std::move(array);
}

}  // namespace archdiff::runtime
