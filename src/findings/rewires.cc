#include "findings/rewires.h"

#include <ranges>

#include <fmt/format.h>

#include "findings/operands.h"
#include "findings/ops.h"
#include "report/detail_text.h"
#include "report/patterns.h"
#include "report/wording.h"

namespace archdiff::findings {
namespace {

using graph::kNone;
using graph::ValueId;

constexpr std::size_t kSlotsNamed = 2;

struct Slot {
  std::size_t number = 0;
  Sides<ValueId> value;
  Phrase name;  // "`attn_mask`", or "input 3"
};

std::vector<Slot> slots_of(const Record& record, const Context& context) {
  std::vector<Slot> slots;
  for (const diff::Detail& detail : record->details) {
    Slot& slot = slots.emplace_back(detail.slot);
    // In a list that grew, the other side's slot of this number is another one.
    for (const Side side : kSides) {
      slot.value[side] = detail.value[side]
                             ? context[side].nodes[record.node(side)->id].input(detail.slot)
                             : kNone;
    }
    const std::string_view role = role_of(context[Side::Head], {record->head->id, detail.slot});
    role.empty() ? slot.name.words(fmt::format("input {}", slot.number)) : slot.name.code(role);
  }
  return slots;
}

bool is_swap(const std::vector<Slot>& slots, const Context& context) {
  const auto moved = [&](const Slot& from, const Slot& to) {
    if (from.value.base == kNone || to.value.head == kNone) return false;
    const graph::Tensor* base = context[Side::Base].constant(from.value.base);
    const graph::Tensor* head = context[Side::Head].constant(to.value.head);
    if (base != nullptr && head != nullptr) return content_key(*base) == content_key(*head);
    return context.matching.values.base[from.value.base] == to.value.head;
  };
  return slots.size() == 2 && moved(slots[0], slots[1]) && moved(slots[1], slots[0]);
}

/// What a value is, in words that are the same in every layer.
Phrase source_phrase(const graph::Model& model, ValueId id) {
  if (id == kNone) return {};
  const graph::Value& value = model.values[id];
  if (value.kind == graph::Value::Kind::Input) return Phrase().code(value.name);
  if (const graph::Tensor* tensor = model.constant(id)) {
    return Phrase().words(tensor->is_weight ? "a weight" : "a constant");
  }
  Phrase phrase = Phrase().words(value.slot > 0 ? fmt::format("output {} of ", value.slot) : "");
  return phrase.code(model.op_of(value.producer).type);
}

/// The last name of the module that computes a value, as in "gate". Empty for a layer's number.
std::string maker_of(const graph::Model& model, ValueId value) {
  const graph::NodeId producer = model.producer_of(value);
  const std::string module = producer == kNone ? "" : module_path(model, producer);
  const DottedName name(module);
  return module.empty() || std::ranges::contains(name.layers(), module)
             ? ""
             : std::string(name.parts().back());
}

Phrase slot_phrase(const Slot& slot, const Context& context) {
  const Phrase before = source_phrase(context[Side::Base], slot.value.base);
  const Phrase after = source_phrase(context[Side::Head], slot.value.head);
  if (slot.value.head == kNone)
    return Phrase(slot.name).words(" dropped, which was ").append(before);
  if (slot.value.base == kNone)
    return Phrase().words("new ").append(slot.name).words(" reads ").append(after);
  Phrase phrase = Phrase(slot.name).words(" reads ");
  if (before == after && after.spans.front().is_code) {
    const Sides makers{maker_of(context[Side::Base], slot.value.base),
                       maker_of(context[Side::Head], slot.value.head)};
    return makers.base == makers.head || makers.base.empty() || makers.head.empty()
               ? phrase.words("another ").append(after)
               : phrase.code(makers.head).words(" instead of ").code(makers.base);
  }
  return phrase.append(after).words(" instead of ").append(before);
}

Phrase phrase_of(const std::vector<Slot>& slots, const Context& context) {
  if (is_swap(slots, context)) {
    return slots[1].name.spans.front().is_code
               ? Phrase(slots[0].name).words(" and ").append(slots[1].name).words(" swapped")
               : Phrase().words(
                     fmt::format("inputs {} and {} swapped", slots[0].number, slots[1].number));
  }
  Phrase phrase;
  for (const Slot& slot : slots | std::views::take(kSlotsNamed))
    phrase.words(phrase.empty() ? "" : "; ").append(slot_phrase(slot, context));
  if (slots.size() > kSlotsNamed)
    phrase.words(fmt::format("; and {} more", slots.size() - kSlotsNamed));
  return phrase;
}

}  // namespace

Phrase rewired_phrase(const Records& rewired) {
  std::vector<std::string> outputs;
  for (const Record& record : rewired) {
    if (record->port) outputs.push_back(record->port->name);
  }
  Phrase phrase = tally_phrase(nodes_of(rewired, Side::Head));
  if (!outputs.empty()) {
    phrase.words(phrase.empty() ? "output " : " and output ")
        .code(report::fold_names(std::move(outputs)));
  }
  return phrase.words(" rewired");
}

Phrase slots_phrase(const Record& record, const Context& context) {
  return phrase_of(slots_of(record, context), context);
}

Phrase start_phrase(const Sides<NodeRefs>& nodes, const Context& context) {
  Sides<ValueId> start;
  for (const Side side : kSides)
    start[side] =
        context[side].nodes[std::ranges::min(nodes[side], {}, &diff::NodeRef::id)->id].input(0);
  const Sides makers{maker_of(context[Side::Base], start.base),
                     maker_of(context[Side::Head], start.head)};
  if (makers.base.empty() || makers.head.empty() || makers.base == makers.head) return {};
  // Both must still be there, or this would tell of a rename.
  const ValueId now = context.matching.values.base[start.base];
  if (now == kNone || maker_of(context[Side::Head], now) != makers.base ||
      source_phrase(context[Side::Base], start.base) !=
          source_phrase(context[Side::Head], start.head))
    return {};
  return Phrase()
      .words(", starting from ")
      .code(makers.head)
      .words(" instead of ")
      .code(makers.base);
}

void word_rewire(Site& site, const Record& record, const Context& context) {
  site.summary = site.briefer = rewired_phrase({record});
  if (!record->base || !record->head) {
    const report::DetailText source = report::text_of(record->details.front());
    site.summary.words(": it is ").code(*source.head).words(" instead of ").code(*source.base);
    return;
  }
  const std::vector<Slot> slots = slots_of(record, context);
  site.summary.words(": ").append(phrase_of(slots, context));
  add_inner_index(site);
  if (const Phrase shapes = shapes_phrase(slots.front().value, context);
      slots.size() == 1 && !shapes.empty())
    offer_ending(site, Phrase().words(", ").append(shapes));
}

}  // namespace archdiff::findings
