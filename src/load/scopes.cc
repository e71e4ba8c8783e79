#include "load/scopes.h"

#include <bit>

#include "support/hash.h"

namespace archdiff::load {

using graph::kNone;

void Scopes::enter(std::size_t expected_names) {
  make_room(entries_.size() + expected_names + 1);
  marks_.push_back(undo_.size());
}

void Scopes::leave() {
  for (; undo_.size() > marks_.back(); undo_.pop_back()) *undo_.back().first = undo_.back().second;
  marks_.pop_back();
}

Scopes::Binding* Scopes::find(std::string_view name) {
  const Slot& slot = slot_for(name);
  if (slot.entry == kNone) return nullptr;
  Binding& binding = entries_[slot.entry].binding;
  return binding.graph == kNone ? nullptr : &binding;
}

Scopes::Binding& Scopes::bind(std::string_view name, graph::GraphId graph) {
  make_room(entries_.size() + 1);
  Slot& slot = slot_for(name);
  if (slot.entry == kNone) {
    slot.entry = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({std::string(name)});
  }
  Binding& binding = entries_[slot.entry].binding;
  if (binding.graph != graph) {
    undo_.emplace_back(&binding, binding);
    binding = {.graph = graph, .depth = depth()};
  }
  return binding;
}

/// The name's slot, or the empty one where it would go.
Scopes::Slot& Scopes::slot_for(std::string_view name) {
  const auto hash = static_cast<std::uint32_t>(hash_bytes(name));
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.entry == kNone) slot.hash = hash;
    if (slot.hash == hash && (slot.entry == kNone || entries_[slot.entry].name == name))
      return slot;
  }
}

void Scopes::make_room(std::size_t names) {
  if (2 * names <= slots_.size()) return;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * names)))) {
    if (slot.entry != kNone) slot_for(entries_[slot.entry].name) = slot;
  }
}

}  // namespace archdiff::load
