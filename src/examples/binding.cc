#include "examples/binding.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace archdiff::examples {
namespace {

using graph::Model;
using graph::Port;
using Names = std::vector<std::string>;

constexpr std::size_t kNamesListed = 6;

/// Of the outputs, or of the inputs. Those with a default are not `needed`.
Names names_of(const Model& model, bool of_inputs, bool needed) {
  Names names;
  for (const Port& port : of_inputs ? model.main().inputs : model.main().outputs) {
    const graph::Value& value = model.values[port.value];
    if (!of_inputs || !needed || value.tensor == graph::kNone) names.emplace_back(value.name);
  }
  return names;
}

std::string quoted(const Names& names) {
  return fmt::format("'{}'{}", fmt::join(names | std::views::take(kNamesListed), "', '"),
                     names.size() > kNamesListed ? " and more" : "");
}

/// False if no port of that kind takes it.
bool bind_entry(const Example& example, const Entry& entry, const Model& model, bool to_input,
                Binding::Arrays& arrays) {
  if (entry.place && entry.place->is_input != to_input) return false;
  if (std::ranges::contains(names_of(model, to_input, /*needed=*/false), entry.name)) {
    arrays[entry.name] = &entry.array;
    return true;
  }
  // Places tell nothing unless there are as many as ports.
  const Names names = names_of(model, to_input, /*needed=*/true);
  const auto is_alike = [&](const Entry& each) {
    return each.place && each.place->is_input == to_input;
  };
  if (!entry.place || entry.place->number >= names.size() ||
      std::ranges::count_if(example.entries, is_alike) != std::ssize(names))
    return false;
  arrays.try_emplace(names[entry.place->number], &entry.array);
  return true;
}

/// Real numbers may be rounded. No integer may change.
bool can_convert(const runtime::Array& array, graph::DataType type) {
  if (array.type == type || type == graph::DataType::Undefined) return true;
  if (!runtime::can_hold_numbers(array.type) || !runtime::can_hold_numbers(type)) return false;
  if (is_floating(type) && is_floating(array.type)) return true;
  const runtime::Array after = converted(array, type);
  return std::ranges::all_of(std::views::iota(0UZ, array.numbers()),
                             [&](std::size_t at) { return after.number(at) == array.number(at); });
}

bool has_shape(const runtime::Array& array, const graph::Type& type) {
  return !type.shape ||
         std::ranges::equal(*type.shape, array.dims, [](const graph::Dim& dim, std::int64_t size) {
           return dim.size < 0 || dim.size == size;
         });
}

}  // namespace

Binding bind(const Example& example, std::span<const Model* const> models) {
  Binding binding{&example};
  for (const Entry& entry : example.entries) {
    bool is_taken = false;
    for (const Model* model : models) {
      is_taken |= bind_entry(example, entry, *model, /*to_input=*/true, binding.inputs);
      is_taken |= bind_entry(example, entry, *model, /*to_input=*/false, binding.outputs);
    }
    if (is_taken) continue;
    binding.strays.push_back(entry.name.empty() && entry.place
                                 ? fmt::format("number {}", entry.place->number)
                                 : entry.name);
  }
  return binding;
}

Names missing_inputs(const Binding& binding, const Model& model) {
  Names names = names_of(model, /*of_inputs=*/true, /*needed=*/true);
  std::erase_if(names, [&](const std::string& name) { return binding.inputs.contains(name); });
  return names;
}

std::optional<std::string> misnamed(const Binding& binding, const Model& model) {
  const Names missing = missing_inputs(binding, model);
  const bool feeds_it =
      std::ranges::any_of(names_of(model, /*of_inputs=*/true, /*needed=*/false),
                          [&](const std::string& name) { return binding.inputs.contains(name); });
  const bool has_strays = !binding.strays.empty() && !binding.example->is_measured;
  if (missing.empty() ? feeds_it || !binding.outputs.empty() : feeds_it && !has_strays)
    return std::nullopt;
  if (binding.strays.empty()) return fmt::format("it has no array for {}", quoted(missing));
  return fmt::format("there is no input {}{}", quoted(binding.strays),
                     missing.empty() ? "" : ", and no array for " + quoted(missing));
}

std::optional<std::string> misfit(const Binding& binding, const Model& model) {
  if (auto reason = misnamed(binding, model); reason || binding.example->is_measured) return reason;
  for (const Port& port : model.main().inputs) {
    const auto given = binding.inputs.find(model.values[port.value].name);
    if (given == binding.inputs.end()) continue;
    const runtime::Array& array = *given->second;
    const graph::Type type = model.type_of(port);
    if (has_shape(array, type) && can_convert(array, type.element)) continue;
    return fmt::format("'{}' is {}[{}]{}, and the input is {}", given->first, name_of(array.type),
                       fmt::join(array.dims, ", "),
                       has_shape(array, type) ? " with values of that type alone" : "",
                       to_string(type));
  }
  return std::nullopt;
}

}  // namespace archdiff::examples
