#include "load/attribute_reader.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "load/bounds.h"
#include "load/fields.h"
#include "load/refusal.h"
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
    {attribute_field::Float, Holds::Floats},
    {attribute_field::Int, Holds::Ints},
    {attribute_field::String, Holds::Strings},
    {attribute_field::Tensor, Holds::Tensors},
    {attribute_field::Graph, Holds::Graphs},
    {attribute_field::Floats, Holds::Floats, true},
    {attribute_field::Ints, Holds::Ints, true},
    {attribute_field::Strings, Holds::Strings, true},
    {attribute_field::Tensors, Holds::Tensors, true},
    {attribute_field::Graphs, Holds::Graphs, true},
    {attribute_field::SparseTensor, Holds::SparseTensors},
    {attribute_field::SparseTensors, Holds::SparseTensors, true},
    {attribute_field::TypeProto, Holds::Types},
    {attribute_field::TypeProtos, Holds::Types, true},
});

struct Header {
  std::string_view name;
  std::string_view reference;
  const Layout* layout = nullptr;
  std::size_t entries = 0;  // of the value
  bool has_stray_value = false;
  std::string unknown;
};

/// Numbers may be packed, several to a field.
std::size_t count_entries(const wire::Field& field, Holds holds) {
  if (holds == Holds::Floats) return field.payload.size() / sizeof(float);
  return holds == Holds::Ints ? field.count_integers() : 1;
}

Header read_header(std::string_view message) {
  Header header;
  const Layout* filled = nullptr;
  std::array<std::size_t, kLayouts.size()> entries{};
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
          entries.at(layout - kLayouts.begin()) += count_entries(field, layout->holds);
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
  if (header.layout != nullptr) header.entries = entries.at(header.layout - kLayouts.begin());
  check_bound(header.entries, kMaxListEntries, "entries in one attribute");
  header.has_stray_value = std::ranges::fold_left(entries, 0UZ, std::plus()) > header.entries;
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
std::vector<Element> read_list(std::string_view message, const Header& header, Append append) {
  std::vector<Element> list;
  list.reserve(header.entries);
  for (const wire::Field& field : wire::Fields(message)) {
    if (field.number == header.layout->field) append(list, field);
  }
  if (!header.layout->is_list && list.size() > 1) wire::refuse_malformed();
  return list;
}

/// A type with no value means zero or empty, not the op's default.
template <typename Element, typename Append>
std::vector<Element> read_plain(std::string_view message, const Header& header, Append append) {
  auto list = read_list<Element>(message, header, append);
  if (!header.layout->is_list) list.resize(1);
  return list;
}

decltype(Attribute::value) read_value(std::string_view message, const Header& header,
                                      const NestedReaders& nested) {
  using wire::Field;
  const Holds holds = header.layout->holds;
  switch (holds) {
    case Holds::Floats: return read_plain<float>(message, header, append_floats);
    case Holds::Ints:
      return read_plain<std::int64_t>(
          message, header, [](auto& list, const Field& field) { field.append_integers(list); });
    case Holds::Strings:
      return read_plain<std::string>(message, header, [](auto& list, const Field& field) {
        list.emplace_back(field.bytes());
      });
    case Holds::Types:
      check_bound(header.entries, kMaxListedTypes, "types in one attribute");
      return read_plain<graph::Type>(message, header, [](auto& list, const Field& field) {
        list.push_back(read_type(field.bytes()));
      });
    case Holds::Graphs:
      return Attribute::Graphs{read_list<graph::GraphId>(
          message, header,
          [&](auto& list, const Field& field) { list.push_back(nested.graph(field.bytes())); })};
    default:
      return Attribute::Tensors{
          read_list<graph::TensorId>(message, header, [&](auto& list, const Field& field) {
            list.push_back(nested.tensor(field.bytes(), holds == Holds::SparseTensors));
          })};
  }
}

}  // namespace

Attribute read_attribute(std::string_view message, const NestedReaders& nested, bool in_function) {
  const Header header = read_header(message);
  Attribute attribute{.name = std::string(header.name), .unknown_fields = header.unknown};
  if (!in_function) attribute.stray_reference = header.reference;
  if (in_function && !header.reference.empty()) {
    attribute.value = Attribute::Reference{
        std::string(header.reference),
        header.layout == nullptr ? 0
                                 : static_cast<std::int32_t>(header.layout - kLayouts.data() + 1)};
  } else if (header.layout != nullptr) {
    attribute.value = read_value(message, header, nested);
    attribute.is_list = header.layout->is_list;
    attribute.has_stray_value = header.has_stray_value;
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
  using namespace attribute_field;
  constexpr auto spellings = std::to_array<std::pair<std::string_view, std::uint64_t>>({
      {"value", Tensor},
      {"sparse_value", SparseTensor},
      {"value_float", Float},
      {"value_floats", Floats},
      {"value_int", Int},
      {"value_ints", Ints},
      {"value_string", String},
      {"value_strings", Strings},
  });
  const Header header = read_header(message);
  return header.reference.empty() && header.unknown.empty() && header.layout != nullptr &&
         std::ranges::contains(spellings, std::pair(header.name, header.layout->field));
}

}  // namespace archdiff::load
