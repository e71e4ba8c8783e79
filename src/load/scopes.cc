#include "load/scopes.h"

#include <bit>

#include "support/hash.h"
#include "support/large_table.h"

namespace archdiff::load {

using graph::kNone;

void Scopes::enter(graph::GraphId graph, std::size_t expected_names) {
  make_room(bindings_.size() + expected_names + 1);
  open_.push_back({graph});
}

void Scopes::leave() {
  for (const auto& [binding, before] : open_.back().hidden) *binding = before;
  open_.pop_back();
}

void Scopes::expect(std::string_view name) const {
  __builtin_prefetch(&slots_[hash_bytes(name) & (slots_.size() - 1)]);
}

Scopes::Binding* Scopes::find(std::string_view name) {
  const Slot& slot = slot_for(name);
  return slot.binding != kNone && holds(bindings_[slot.binding]) ? &bindings_[slot.binding]
                                                                 : nullptr;
}

Scopes::Binding& Scopes::bind(std::string_view name) {
  make_room(bindings_.size() + 1);
  Slot& slot = slot_for(name);
  if (slot.binding == kNone) {
    slot.binding = static_cast<std::uint32_t>(bindings_.size());
    bindings_.push_back({arena_.keep_text(name)});
  }
  Binding& binding = bindings_[slot.binding];
  if (Scope& scope = open_.back(); binding.graph != scope.graph) {
    if (holds(binding)) scope.hidden.emplace_back(&binding, binding);
    binding = {.name = binding.name, .graph = scope.graph, .depth = depth()};
  }
  return binding;
}

bool Scopes::holds(const Binding& binding) const {
  return binding.depth < open_.size() && open_[binding.depth].graph == binding.graph;
}

/// The name's slot, or the empty one where it would go.
Scopes::Slot& Scopes::slot_for(std::string_view name) {
  const auto hash = static_cast<std::uint32_t>(hash_bytes(name));
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.binding == kNone) slot.hash = hash;
    if (slot.hash == hash && (slot.binding == kNone || bindings_[slot.binding].name == name))
      return slot;
  }
}

void Scopes::make_room(std::size_t names) {
  const std::size_t wanted = names + (names / 2) + 1;
  if (wanted <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, {});
  reserve_table(slots_, std::bit_ceil(wanted));
  slots_.resize(std::bit_ceil(wanted));
  for (const Slot& slot : old) {
    if (slot.binding != kNone) slot_for(bindings_[slot.binding].name) = slot;
  }
}

}  // namespace archdiff::load
