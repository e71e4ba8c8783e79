#include "graph/tensor_data.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "graph/numbers.h"
#include "graph/raw_layout.h"
#include "graph/tensor_stream.h"
#include "support/text.h"

namespace archdiff::graph {
namespace {

constexpr std::size_t kFingerprintBytes = 4096;
constexpr std::size_t kElementsShown = 64;

/// The first `count` strings of a string tensor, dense or sparse.
std::vector<std::string_view> leading_strings(const Tensor& tensor, std::size_t count) {
  const SparseData* sparse = tensor.sparse();
  auto listed =
      string_elements(std::get<std::string_view>((sparse ? sparse->values : tensor).data));
  if (sparse == nullptr) {
    listed.resize(count);
    return listed;
  }
  std::vector<std::string_view> dense(count);
  for (std::size_t i = 0; i < listed.size() && sparse->positions[i] < count; ++i) {
    dense[sparse->positions[i]] = listed[i];
  }
  return dense;
}

std::string format_number(DataType type, std::uint64_t bits) {
  if (type == DataType::Bool && bits <= 1) return bits == 0 ? "false" : "true";
  if (type == DataType::Uint64) return std::to_string(bits);
  if (!is_floating(type)) return std::to_string(to_integer(type, bits));
  const double number = to_double(type, bits);
  if (std::isnan(number)) return fmt::format("nan({:#x})", bits);  // NaNs differ in their bits
  if (type == DataType::Double || type == DataType::Complex128) return fmt::format("{}", number);
  return fmt::format("{}", static_cast<float>(number));
}

std::vector<std::string> format_leading(const Tensor& tensor, std::size_t count) {
  std::vector<std::string> texts;
  if (tensor.type == DataType::String) {
    for (const std::string_view element : leading_strings(tensor, count)) {
      texts.push_back('"' + shorten(element, 200) + '"');
    }
    return texts;
  }
  TensorStream stream(tensor, kElementsShown * 16);
  const std::string_view bytes = stream.next();
  const unsigned width = bit_width(tensor.type);
  for (std::size_t i = 0; i < count; ++i) {
    texts.push_back(
        is_complex(tensor.type)
            ? fmt::format("({}, {})", format_number(tensor.type, bits_at(bytes, 2 * i, width / 2)),
                          format_number(tensor.type, bits_at(bytes, (2 * i) + 1, width / 2)))
            : format_number(tensor.type, bits_at(bytes, i, width)));
  }
  return texts;
}

bool can_read(const Tensor& tensor, std::uint64_t max_elements) {
  return tensor.has_data() && bit_width(tensor.type) > 0 && !is_complex(tensor.type) &&
         tensor.elements <= max_elements;
}

}  // namespace

std::optional<std::string> read_bytes(const Tensor& tensor, std::uint64_t max_bytes) {
  if (!tensor.has_data() || tensor.bytes > max_bytes) return std::nullopt;
  if (tensor.type != DataType::String || tensor.sparse() == nullptr) return read_all(tensor);
  if (tensor.elements > max_bytes / 8) return std::nullopt;
  std::string bytes;
  for (const auto element : leading_strings(tensor, tensor.elements)) {
    append_string_element(bytes, element);
  }
  return bytes;
}

std::optional<std::vector<std::int64_t>> read_integers(const Tensor& tensor,
                                                       std::uint64_t max_elements) {
  if (is_floating(tensor.type) || !can_read(tensor, max_elements)) return std::nullopt;
  const std::string bytes = read_all(tensor);
  std::vector<std::int64_t> numbers(tensor.elements);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = to_integer(tensor.type, bits_at(bytes, i, bit_width(tensor.type)));
  return numbers;
}

std::optional<std::vector<double>> read_numbers(const Tensor& tensor, std::uint64_t max_elements) {
  if (!can_read(tensor, max_elements)) return std::nullopt;
  std::vector<double> numbers(tensor.elements);
  Decoder(tensor.type, bit_width(tensor.type)).decode(read_all(tensor), 0, numbers);
  return numbers;
}

std::vector<double> numbers_of(const Tensor* tensor, std::uint64_t max_elements) {
  return (tensor == nullptr ? std::nullopt : read_numbers(*tensor, max_elements))
      .value_or(std::vector<double>());
}

std::optional<double> number_of(const Tensor* tensor) {
  const std::vector<double> numbers = numbers_of(tensor, 1);
  return numbers.empty() ? std::nullopt : std::optional(numbers.front());
}

std::string format_values(const Tensor& tensor) {
  if (!tensor.has_data()) return "no data";
  if (!is_known(tensor.type)) {
    return fmt::format("{} bytes, hash {:08x}", tensor.bytes, fingerprint(tensor) >> 32U);
  }
  const bool whole = tensor.elements <= kElementsShown;
  std::string text;
  for (const std::string& element : format_leading(tensor, whole ? tensor.elements : 6)) {
    text += text.empty() ? element : ", " + element;
  }
  if (!whole) return fmt::format("[{}, … {} values]", text, tensor.elements);
  return tensor.dims.empty() ? text : "[" + text + "]";
}

Hash fingerprint(const Tensor& tensor) {
  if (!tensor.has_data()) return 0;
  Hash hash = 0;
  if (tensor.type == DataType::String) {
    const auto count = std::min<std::size_t>(tensor.elements, kElementsShown);
    for (const auto element : leading_strings(tensor, count)) hash = mix(hash, hash_bytes(element));
  } else {
    hash = hash_bytes(TensorStream(tensor, kFingerprintBytes).next());
  }
  return hash | 1U;
}

Hash digest(const Tensor& tensor) {
  if (!tensor.has_data()) return 0;
  if (const SparseData* sparse = tensor.sparse()) {
    return std::ranges::fold_left(sparse->positions, digest(sparse->values),
                                  [](Hash hash, std::uint64_t at) { return mix(hash, at); });
  }
  Hash hash = 0;
  TensorStream stream(tensor);
  for (auto chunk = stream.next(); !chunk.empty(); chunk = stream.next())
    hash = mix(hash, hash_bytes(chunk));
  return hash;
}

}  // namespace archdiff::graph
