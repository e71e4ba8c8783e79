#include "load/tensor_reader.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "graph/attribute_values.h"
#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "load/bounds.h"
#include "load/fields.h"
#include "load/refusal.h"
#include "load/wire.h"
#include "support/checked.h"

namespace archdiff::load {
namespace {

using graph::DataType;
using graph::Tensor;

/// Holds any small constant: 64 elements of 16 bytes.
constexpr std::size_t kInlineBytes = 1024;

Refusal refuse_tensor(std::string_view name, std::string_view fault) {
  return Refusal(fmt::format("tensor {} {}", quote(name), fault));
}

void append_dims(const wire::Field& field, std::vector<std::int64_t>& dims) {
  check_bound(dims.size() + field.count_integers(), kMaxRank, "dimensions in one tensor");
  field.append_integers(dims);
}

/// The field that holds a type's values when raw_data does not.
std::uint64_t typed_field_of(DataType type) {
  using enum DataType;
  switch (type) {
    case Float:
    case Complex64: return tensor_field::Floats;
    case Double:
    case Complex128: return tensor_field::Doubles;
    case Int64: return tensor_field::Int64s;
    case Uint32:
    case Uint64: return tensor_field::Uint64s;
    case String: return tensor_field::Strings;
    default: return tensor_field::Int32s;
  }
}

bool holds_varints(std::uint64_t field) {
  return field == tensor_field::Int32s || field == tensor_field::Int64s ||
         field == tensor_field::Uint64s;
}

/// All pieces of the typed field, in the raw layout.
std::string decode_typed_field(std::string_view message, std::uint64_t number, DataType type) {
  std::string bytes;
  for (const wire::Field& field : wire::Fields(message)) {
    if (field.number != number) continue;
    if (!is_known(type)) {
      bytes += field.payload;
    } else if (number == tensor_field::Strings) {
      graph::append_string_element(bytes, field.bytes());
    } else if (holds_varints(number)) {
      for (auto rest = field.entries(wire::Type::Varint); !rest.empty();) {
        graph::append_little_endian(bytes, wire::take_varint(rest), graph::bytes_per_varint(type));
      }
    } else {
      bytes +=
          field.entries(number == tensor_field::Floats ? wire::Type::Fixed32 : wire::Type::Fixed64);
    }
  }
  return bytes;
}

/// Flattens indices of either layout, [count] or [count, rank], and checks them.
std::vector<std::uint64_t> flatten_positions(const Tensor& indices, const Tensor& dense,
                                             std::uint64_t count, std::string_view name) {
  const std::size_t parts = indices.dims.size() == 2 ? dense.dims.size() : 1;
  const auto numbers = graph::read_integers(indices, indices.elements);
  if (count == 0) return {};
  if (!numbers || checked_multiply(count, parts) != numbers->size() || count > dense.elements) {
    throw refuse_tensor(name, "has sparse indices that do not match its values");
  }
  std::vector<std::uint64_t> positions(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t axis = 0; axis < parts; ++axis) {
      const auto index = static_cast<std::uint64_t>((*numbers)[(i * parts) + axis]);
      const std::uint64_t extent = parts == 1 ? dense.elements : dense.dims[axis];
      if (index >= extent) throw refuse_tensor(name, "has a sparse index outside its shape");
      positions[i] = (positions[i] * extent) + index;
    }
    if (i > 0 && positions[i] <= positions[i - 1]) {
      throw refuse_tensor(name, "has sparse indices that do not ascend");
    }
  }
  return positions;
}

}  // namespace

/// Where a tensor message says that its values are.
struct TensorReader::Stored {
  std::string_view message;
  std::string_view name;
  std::optional<std::string_view> raw;
  wire::Field typed;  // the last piece of a typed field
  std::size_t typed_pieces = 0;
  bool is_external = false;
  ExternalRange range;
};

Tensor TensorReader::without_data(DataType type, std::span<const std::int64_t> dims,
                                  std::string_view name) {
  if (std::ranges::any_of(dims, [](std::int64_t size) { return size < 0; })) {
    throw refuse_tensor(name, "has a negative dimension");
  }
  std::optional<std::uint64_t> elements = std::ranges::contains(dims, 0) ? 0 : 1;
  for (const std::int64_t size : dims) {
    if (elements) elements = checked_multiply(*elements, size);
  }
  const auto bits = elements ? checked_multiply(*elements, bit_width(type)) : std::nullopt;
  if (!bits) throw refuse_tensor(name, "has dimensions whose product overflows");
  const std::uint64_t bytes = (*bits / 8) + (*bits % 8 == 0 ? 0 : 1);
  return {.type = type, .dims = arena_.keep_list(dims), .elements = *elements, .bytes = bytes};
}

NamedTensor TensorReader::read_dense(std::string_view message) {
  Stored stored{.message = message};
  DataType type = DataType::Undefined;
  std::vector<std::int64_t> dims;
  std::string unknown;
  for (const wire::Field& field : wire::Fields(message)) {
    using namespace tensor_field;
    switch (field.number) {
      case Dims: append_dims(field, dims); break;
      case Type: type = static_cast<DataType>(field.integer()); break;
      case Name: stored.name = field.bytes(); break;
      case Raw: stored.raw = field.bytes(); break;
      case Location: stored.is_external = field.integer() == 1; break;
      case External: {
        const auto [key, value] = wire::read_entry(field.bytes());
        stored.range.set(key, value);
        break;
      }
      case Floats:
      case Int32s:
      case Strings:
      case Int64s:
      case Doubles:
      case Uint64s:
        if (field.payload.empty() && field.number != Strings) break;
        if (stored.typed_pieces++ > 0 && stored.typed.number != field.number) {
          throw Refusal("a tensor has values in two fields");
        }
        stored.typed = field;
        break;
      case Segment: throw Refusal("a tensor is stored in segments, which no runtime reads");
      case Doc:
      case Metadata: break;
      default: unknown += field.whole;
    }
  }
  if (type == DataType::Undefined) throw refuse_tensor(stored.name, "has no data type");
  Tensor tensor = without_data(type, dims, stored.name);
  tensor.unknown_fields = arena_.keep_text(unknown);
  place_values(stored, tensor);
  source_.passed(message);
  return {stored.name, std::move(tensor)};
}

graph::TensorData TensorReader::keep(std::string_view bytes) {
  if (bytes.size() > kInlineBytes) {
    if (auto span = source_.locate(bytes)) return *std::move(span);
  }
  return arena_.keep_text(bytes);
}

void TensorReader::place_values(const Stored& stored, Tensor& tensor) {
  const bool known = is_known(tensor.type);
  const auto expect_bytes = [&](std::uint64_t size) {
    if (!known) tensor.bytes = size;
    if (size == tensor.bytes) return;
    throw refuse_tensor(stored.name, fmt::format("has {} bytes of values where its shape needs {}",
                                                 size, tensor.bytes));
  };
  const bool has_raw = stored.raw && !stored.raw->empty();
  const bool misplaced =
      (has_raw || stored.is_external)
          ? tensor.type == DataType::String
          : stored.typed_pieces > 0 && known && stored.typed.number != typed_field_of(tensor.type);
  if (misplaced) throw refuse_tensor(stored.name, "has values in a field that its type cannot use");

  if (stored.is_external) {
    auto span = external_.locate(stored.range, known ? std::optional(tensor.bytes) : std::nullopt);
    if (!span) return;
    tensor.bytes = span->length;
    tensor.data = *std::move(span);
  } else if (has_raw) {
    expect_bytes(stored.raw->size());
    tensor.data = keep(*stored.raw);
  } else if (stored.typed_pieces == 0) {
    if (tensor.elements == 0) tensor.data = std::string_view();
  } else if (tensor.type == DataType::String) {
    const std::string bytes = decode_typed_field(stored.message, stored.typed.number, tensor.type);
    if (stored.typed_pieces != tensor.elements) {
      throw refuse_tensor(stored.name, "has more or fewer strings than its shape needs");
    }
    tensor.bytes = bytes.size() - (8 * tensor.elements);
    tensor.data = arena_.keep_text(bytes);
  } else if (auto span = source_.locate(stored.typed.payload);
             span && known && stored.typed_pieces == 1 && span->length > kInlineBytes) {
    if (!holds_varints(stored.typed.number)) {
      expect_bytes(span->length);
    } else if (span->length >= tensor.bytes / graph::bytes_per_varint(tensor.type) &&
               tensor.bytes > 0) {
      span->encoding = graph::FileSpan::Encoding::Varints;  // counted as they are streamed
    } else {
      throw refuse_tensor(stored.name, "has more or fewer values than its shape needs");
    }
    tensor.data = *std::move(span);
  } else {
    const std::string bytes = decode_typed_field(stored.message, stored.typed.number, tensor.type);
    expect_bytes(bytes.size());
    tensor.data = arena_.keep_text(bytes);
  }
}

NamedTensor TensorReader::read_sparse(std::string_view message) {
  NamedTensor values;
  Tensor indices;
  std::vector<std::int64_t> dims;
  std::string unknown;
  for (const wire::Field& field : wire::Fields(message)) {
    switch (field.number) {
      case 1: values = read_dense(field.bytes()); break;
      case 2: indices = read_dense(field.bytes()).tensor; break;
      case 3: append_dims(field, dims); break;
      default: unknown += field.whole;
    }
  }
  if (values.tensor.type == DataType::Undefined) throw Refusal("a sparse tensor has no values");
  Tensor tensor = without_data(values.tensor.type, dims, values.name);
  unknown.append(values.tensor.unknown_fields).append(indices.unknown_fields);
  if (bit_width(tensor.type) == 0) tensor.bytes = values.tensor.bytes;

  const std::uint64_t count = values.tensor.elements;
  if (values.tensor.has_data() && (indices.has_data() || count == 0)) {
    auto positions = flatten_positions(indices, tensor, count, values.name);
    if (is_known(tensor.type)) {
      tensor.data =
          std::make_shared<const graph::SparseData>(std::move(positions), std::move(values.tensor));
    } else {  // its elements cannot be told apart, so it is compared as it is listed
      for (const std::uint64_t position : positions)
        graph::append_little_endian(unknown, position, 8);
      tensor.data = std::move(values.tensor.data);
    }
  }
  tensor.unknown_fields = arena_.keep_text(unknown);
  return {values.name, std::move(tensor)};
}

Tensor TensorReader::from_list(const graph::Attribute& attribute) {
  std::string bytes;
  for (const float number : attribute.floats()) {
    graph::append_little_endian(bytes, std::bit_cast<std::uint32_t>(number), 4);
  }
  for (const std::int64_t number : attribute.ints()) graph::append_little_endian(bytes, number, 8);
  for (const std::string& text : attribute.strings()) graph::append_string_element(bytes, text);

  const DataType type = attribute.name.starts_with("value_float") ? DataType::Float
                        : attribute.name.starts_with("value_int") ? DataType::Int64
                                                                  : DataType::String;
  const auto length = static_cast<std::int64_t>(length_of(attribute));
  Tensor tensor = without_data(type, {&length, attribute.is_list ? 1U : 0U}, attribute.name);
  tensor.bytes = bytes.size() - (8 * attribute.strings().size());
  tensor.data = arena_.keep_text(bytes);
  return tensor;
}

}  // namespace archdiff::load
