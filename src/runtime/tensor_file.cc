#include "runtime/tensor_file.h"

#include <charconv>
#include <map>
#include <memory>
#include <ranges>

#include <fmt/format.h>
#include <miniz.h>
#include <utf8.h>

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

using graph::DataType;

constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 30U;
constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyType {
  std::string_view name;
  graph::DataType type;
};

constexpr auto kNpyTypes = std::to_array<NpyType>({
    {"<f2", DataType::Float16},
    {"<f4", DataType::Float},
    {"<f8", DataType::Double},
    {"|b1", DataType::Bool},
    {"|i1", DataType::Int8},
    {"<i2", DataType::Int16},
    {"<i4", DataType::Int32},
    {"<i8", DataType::Int64},
    {"|u1", DataType::Uint8},
    {"<u2", DataType::Uint16},
    {"<u4", DataType::Uint32},
    {"<u8", DataType::Uint64},
});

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
  const auto* type =
      std::ranges::find(kNpyTypes, entry(header, "'descr'", '\'', '\''), &NpyType::name);
  const auto shape = entry(header, "'shape'", '(', ')');
  if (type == kNpyTypes.end() || !shape || header.contains("True") || data_start > content.size())
    return std::nullopt;

  Array array{.type = type->type, .bytes = std::string(content.substr(data_start))};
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

std::string npy_of(std::string_view type, const infer::Dims& dims, std::string_view bytes) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': (", type);
  for (const std::int64_t size : dims) header += fmt::format("{},", size);
  header += ")}";
  header.append(63 - ((header.size() + 10) % 64), ' ') += '\n';
  std::string file = fmt::format("{}\1{}", kNpyMagic, '\0');
  graph::append_little_endian(file, header.size(), 2);
  return file.append(header).append(bytes);
}

std::optional<std::string> npy_of(const Array& array) {
  const auto* type = std::ranges::find(kNpyTypes, array.type, &NpyType::type);
  if (type != kNpyTypes.end()) return npy_of(type->name, array.dims, array.bytes);
  if (array.type != DataType::String) return std::nullopt;
  std::vector<std::u32string> texts;
  std::size_t longest = 1;
  for (const std::string_view text : graph::string_elements(array.bytes))
    longest = std::max(longest, texts.emplace_back(utf8::utf8to32(valid_utf8(text))).size());
  std::string bytes;
  for (std::u32string& text : texts) {
    text.resize(longest);
    for (const char32_t letter : text) graph::append_little_endian(bytes, letter, 4);
  }
  return npy_of(fmt::format("<U{}", longest), array.dims, bytes);
}

}  // namespace

std::optional<std::string> npz_of(const std::map<std::string, const Array*>& arrays) {
  mz_zip_archive zip{};
  if (mz_zip_writer_init_heap(&zip, 0, 0) == 0) throw std::bad_alloc();
  const std::unique_ptr<mz_zip_archive, decltype(&mz_zip_writer_end)> closer(&zip,
                                                                             mz_zip_writer_end);
  MZ_TIME_T always = 400'000'000;  // so that equal arrays give equal files
  for (const auto& [name, array] : arrays) {
    const std::optional<std::string> file = npy_of(*array);
    if (!file || mz_zip_writer_add_mem_ex_v2(&zip, (name + ".npy").c_str(), file->data(),
                                             file->size(), nullptr, 0, MZ_BEST_SPEED, 0, 0, &always,
                                             nullptr, 0, nullptr, 0) == 0)
      return std::nullopt;
  }
  void* bytes = nullptr;
  std::size_t size = 0;
  if (mz_zip_writer_finalize_heap_archive(&zip, &bytes, &size) == 0) throw std::bad_alloc();
  const std::unique_ptr<void, decltype(&mz_free)> owner(bytes, mz_free);
  return std::string(static_cast<const char*>(bytes), size);
}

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
