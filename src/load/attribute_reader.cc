#include "load/attribute_reader.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "graph/attribute_values.h"
#include "graph/raw_layout.h"
#include "load/bounds.h"
#include "load/fields.h"
#include "load/refusal.h"
#include "load/tensor_reader.h"
#include "load/type_reader.h"
#include "load/wire.h"

namespace archdiff::load {
namespace {

using graph::Attribute;

enum class Holds : std::uint8_t { Floats, Ints, Strings, Tensors, SparseTensors, Graphs, Types };

struct Layout {
  std::uint64_t field = 0;
  Holds holds = Holds::Floats;
  bool is_list = false;
};

/// By AttributeProto.type, from 1.
constexpr auto kLayouts = std::to_array<Layout>({
    {2, Holds::Floats},
    {3, Holds::Ints},
    {4, Holds::Strings},
    {5, Holds::Tensors},
    {6, Holds::Graphs},
    {7, Holds::Floats, true},
    {8, Holds::Ints, true},
    {9, Holds::Strings, true},
    {10, Holds::Tensors, true},
    {11, Holds::Graphs, true},
    {22, Holds::SparseTensors},
    {23, Holds::SparseTensors, true},
    {14, Holds::Types},
    {15, Holds::Types, true},
});

struct Header {
  std::string_view name;
  std::string_view reference;
  const Layout* layout = nullptr;
  std::string unknown;
};

Header read_header(std::string_view message) {
  Header header;
  const Layout* filled = nullptr;
  wire::Field type;
  for (const wire::Field& field : wire::Fields(message)) {
    switch (field.number) {
      case attribute_field::Name: header.name = field.bytes(); break;
      case attribute_field::Reference: header.reference = field.bytes(); break;
      case attribute_field::Type: type = field; break;
      case attribute_field::Doc: break;
      default:
        if (const auto* layout = std::ranges::find(kLayouts, field.number, &Layout::field);
            layout != kLayouts.end()) {
          filled = layout;
        } else {
          header.unknown += field.whole;
        }
    }
  }
  const std::uint64_t number = type.number == 0 ? 0 : type.integer();
  if (number == 0 || number > kLayouts.size()) {
    header.layout = filled;  // IR 1 has no type field
    if (number != 0) header.unknown += type.whole;
  } else {
    header.layout = &kLayouts[number - 1];
  }
  return header;
}

void append_floats(std::vector<float>& floats, const wire::Field& field) {
  const std::string_view bytes = field.entries(wire::Type::Fixed32);
  if (bytes.size() % sizeof(float) != 0) wire::refuse_malformed();
  if (bytes.empty()) return;
  const std::size_t start = floats.size();
  floats.resize(start + (bytes.size() / sizeof(float)));
  std::memcpy(&floats[start], bytes.data(), bytes.size());
}

/// `append` adds the entries of one field to the list.
template <typename Element, typename Append>
std::vector<Element> read_list(std::string_view message, const Layout& layout, Append append) {
  std::vector<Element> list;
  for (const wire::Field& field : wire::Fields(message)) {
    if (field.number == layout.field) append(list, field);
    check_bound(list.size(), 8 * kMaxItems, "entries in one attribute");
  }
  if (!layout.is_list && list.size() > 1) wire::refuse_malformed();
  return list;
}

/// A type with no value means zero or empty, not the op's default.
template <typename Element, typename Append>
std::vector<Element> read_plain(std::string_view message, const Layout& layout, Append append) {
  auto list = read_list<Element>(message, layout, append);
  if (!layout.is_list) list.resize(1);
  return list;
}

decltype(Attribute::value) read_value(std::string_view message, const Layout& layout,
                                      const NestedReaders& nested) {
  using wire::Field;
  switch (layout.holds) {
    case Holds::Floats: return read_plain<float>(message, layout, append_floats);
    case Holds::Ints:
      return read_plain<std::int64_t>(
          message, layout, [](auto& list, const Field& field) { field.append_integers(list); });
    case Holds::Strings:
      return read_plain<std::string>(message, layout, [](auto& list, const Field& field) {
        list.emplace_back(field.bytes());
      });
    case Holds::Types:
      return read_plain<graph::Type>(message, layout, [](auto& list, const Field& field) {
        list.push_back(read_type(field.bytes()));
        check_bound(list.size(), kMaxFunctions, "types in one attribute");
      });
    case Holds::Graphs:
      return Attribute::Graphs{read_list<graph::GraphId>(
          message, layout,
          [&](auto& list, const Field& field) { list.push_back(nested.graph(field.bytes())); })};
    default:
      return Attribute::Tensors{
          read_list<graph::TensorId>(message, layout, [&](auto& list, const Field& field) {
            list.push_back(nested.tensor(field.bytes(), layout.holds == Holds::SparseTensors));
          })};
  }
}

}  // namespace

Attribute read_attribute(std::string_view message, const NestedReaders& nested, bool in_function) {
  Header header = read_header(message);
  Attribute attribute{.name = std::string(header.name),
                      .unknown_fields = std::move(header.unknown)};
  if (!in_function) attribute.stray_reference = header.reference;
  if (in_function && !header.reference.empty()) {
    attribute.value = Attribute::Reference{
        std::string(header.reference),
        header.layout == nullptr ? 0
                                 : static_cast<std::int32_t>(header.layout - kLayouts.data() + 1)};
  } else if (header.layout != nullptr) {
    attribute.value = read_value(message, *header.layout, nested);
    attribute.is_list = header.layout->is_list;
  }
  return attribute;
}

void sort_attributes(std::vector<Attribute>& attributes) {
  std::ranges::sort(attributes, {}, &Attribute::name);
  const auto twice = std::ranges::adjacent_find(attributes, {}, &Attribute::name);
  if (twice != attributes.end())
    throw Refusal("attribute " + quote(twice->name) + " is given twice");
}

bool is_constant_value(std::string_view message) {
  constexpr auto spellings = std::to_array<std::pair<std::string_view, std::uint64_t>>({
      {"value", 5},
      {"sparse_value", 22},
      {"value_float", 2},
      {"value_floats", 7},
      {"value_int", 3},
      {"value_ints", 8},
      {"value_string", 4},
      {"value_strings", 9},
  });
  const Header header = read_header(message);
  return header.reference.empty() && header.unknown.empty() && header.layout != nullptr &&
         std::ranges::contains(spellings, std::pair(header.name, header.layout->field));
}

graph::Tensor tensor_from_list(const Attribute& attribute) {
  using graph::DataType;
  std::string bytes;
  for (const float number : attribute.floats()) {
    graph::append_little_endian(bytes, std::bit_cast<std::uint32_t>(number), 4);
  }
  for (const std::int64_t number : attribute.ints()) graph::append_little_endian(bytes, number, 8);
  for (const std::string& text : attribute.strings()) graph::append_string_element(bytes, text);

  const DataType type = attribute.name.starts_with("value_float") ? DataType::Float
                        : attribute.name.starts_with("value_int") ? DataType::Int64
                                                                  : DataType::String;
  std::vector<std::int64_t> dims;
  if (attribute.is_list) dims.push_back(static_cast<std::int64_t>(length_of(attribute)));
  graph::Tensor tensor = make_tensor(type, std::move(dims), attribute.name);
  tensor.bytes = bytes.size() - (8 * attribute.strings().size());
  tensor.data = std::move(bytes);
  return tensor;
}

}  // namespace archdiff::load
