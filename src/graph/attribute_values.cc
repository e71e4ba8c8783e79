#include "graph/attribute_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "graph/tensor_data.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace archdiff::graph {
namespace {

constexpr std::size_t kLongList = 16;
constexpr std::size_t kShownOfLongList = 4;
constexpr std::size_t kLongTensor = 64;

std::uint32_t bits_of(float number) {
  return std::bit_cast<std::uint32_t>(number);
}

bool same_tensor(const Tensor& first, const Tensor& second) {
  if (first.unknown_fields != second.unknown_fields) return false;
  if (first.has_data() && second.has_data()) return same_values(first, second);
  return same_type(first, second);
}

template <typename List, typename Format>
std::string format_list(const List& list, bool is_list, Format format) {
  if (!is_list && list.size() == 1) return format(list.front());
  const std::size_t shown = list.size() > kLongList ? kShownOfLongList : list.size();
  std::string text = "[";
  for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + format(list[i]);
  return shown == list.size() ? text + "]" : fmt::format("{}, … {} values]", text, list.size());
}

std::string format_float(float number) {
  return std::isnan(number) ? fmt::format("nan({:#x})", bits_of(number))
                            : fmt::format("{}", number);
}

}  // namespace

bool same_value(const Model& first_model, const Attribute& first, const Model& second_model,
                const Attribute& second) {
  if (first.value.index() != second.value.index() || first.is_list != second.is_list ||
      first.has_stray_value != second.has_stray_value ||
      first.stray_reference != second.stray_reference ||
      first.unknown_fields != second.unknown_fields) {
    return false;
  }
  return std::visit(
      Overloaded{
          [](const Attribute::Unset&) { return true; },
          [](const Attribute::Graphs&) { return true; },
          [&](const Attribute::Reference& reference) {
            return reference.parameter == std::get<Attribute::Reference>(second.value).parameter;
          },
          [&](const Attribute::Tensors& tensors) {
            return std::ranges::equal(tensors.ids, second.tensors(), [&](TensorId a, TensorId b) {
              return same_tensor(first_model.tensors[a], second_model.tensors[b]);
            });
          },
          [&](const std::vector<float>& floats) {
            return std::ranges::equal(floats, second.floats(), {}, bits_of, bits_of);
          },
          [&]<typename T>(const std::vector<T>& list) {
            return list == std::get<std::vector<T>>(second.value);
          },
      },
      first.value);
}

Hash hash_value(const Model& model, const Attribute& attribute) {
  Hash hash = mix(attribute.value.index(), attribute.is_list ? 1 : 0);
  for (const std::int64_t number : attribute.ints()) hash = mix(hash, number);
  for (const float number : attribute.floats()) hash = mix(hash, bits_of(number));
  for (const std::string& text : attribute.strings()) hash = mix(hash, hash_bytes(text));
  for (const TensorId id : attribute.tensors()) {
    const Tensor& tensor = model.tensors[id];
    hash = mix(hash, std::to_underlying(tensor.type), tensor.elements,
               tensor.is_weight ? 0 : tensor.fingerprint);
  }
  if (const auto* reference = std::get_if<Attribute::Reference>(&attribute.value)) {
    hash = mix(hash, hash_bytes(reference->parameter));
  }
  return attribute.has_stray_value ? mix(hash, 1) : hash;
}

Hash digest(const Model& model, const Attribute& attribute) {
  Hash hash = hash_value(model, attribute);
  for (const TensorId id : attribute.tensors()) hash = mix(hash, digest(model.tensors[id]));
  if (const auto* types = std::get_if<std::vector<Type>>(&attribute.value)) {
    for (const Type& type : *types) hash = mix(hash, hash_bytes(to_string(type)));
  }
  return hash;
}

std::string format_value(const Model& model, const Attribute& attribute) {
  const auto list = [&](const auto& elements, auto format) {
    return format_list(elements, attribute.is_list, format);
  };
  const auto format_tensor = [&](TensorId id) {
    const Tensor& tensor = model.tensors[id];
    const std::string type = to_string(type_of(tensor));
    return tensor.is_weight || tensor.elements > kLongTensor ? type
                                                             : type + " " + format_values(tensor);
  };
  const auto format_graph = [&](GraphId id) {
    return fmt::format("graph of {} nodes", model.graphs[id].nodes.size());
  };
  std::string text = std::visit(
      Overloaded{
          [](const Attribute::Unset&) { return std::string("no default"); },
          [](const Attribute::Reference& reference) { return "@" + reference.parameter; },
          [&](const Attribute::Graphs& graphs) { return list(graphs.ids, format_graph); },
          [&](const Attribute::Tensors& tensors) { return list(tensors.ids, format_tensor); },
          [&](const std::vector<float>& floats) { return list(floats, format_float); },
          [&](const std::vector<std::int64_t>& ints) {
            return list(ints, [](std::int64_t number) { return std::to_string(number); });
          },
          [&](const std::vector<std::string>& strings) {
            return list(strings, [](const std::string& s) { return '"' + shorten(s, 200) + '"'; });
          },
          [&](const std::vector<Type>& types) {
            return list(types, [](const Type& type) { return to_string(type); });
          },
      },
      attribute.value);
  if (!attribute.stray_reference.empty()) text += " (@" + attribute.stray_reference + ")";
  if (attribute.has_stray_value) text += " and a value of another type";
  if (attribute.unknown_fields.empty()) return text;
  const std::string unknown = format_unknown_fields(attribute.unknown_fields);
  return std::holds_alternative<Attribute::Unset>(attribute.value) ? unknown
                                                                   : text + " and " + unknown;
}

std::size_t length_of(const Attribute& attribute) {
  if (!attribute.is_list) return 1;
  if (const auto* types = std::get_if<std::vector<Type>>(&attribute.value)) return types->size();
  return attribute.ints().size() + attribute.floats().size() + attribute.strings().size() +
         attribute.tensors().size() + attribute.graphs().size();
}

std::string format_unknown_fields(std::string_view bytes) {
  return fmt::format("{} unknown bytes (hash {:08x})", bytes.size(), hash_bytes(bytes) >> 32U);
}

}  // namespace archdiff::graph
