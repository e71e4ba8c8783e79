#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "graph/numbers.h"
#include "graph/tensor_data.h"
#include "notes/checks.h"
#include "report/wording.h"

namespace archdiff::notes {
namespace {

using graph::DataType;
using graph::Tensor;
using report::format_small;

constexpr std::uint64_t kMostElementsOfConstant = 64;
/// A constant up to this size that becomes 0 is taken for a lost epsilon.
constexpr double kLargestEpsilon = 1e-4;

/// A tensor of base, and what head makes of it.
struct Conversion {
  const Tensor* before = nullptr;
  const Tensor* after = nullptr;  // null where a Cast converts it as the model runs
  DataType type = DataType::Undefined;
  ValueId value = kNone;  // of head, unless it is an attribute
  NodeId reader = kNone;
};

struct Loss {
  Conversion conversion;
  double was = 0;
  double is = 0;
};

double cast_to(DataType type, double number) {
  const graph::Precision precision = precision_of(type);
  if (std::abs(number) >= precision.largest * (1 + (precision.relative / 4)))
    return std::copysign(INFINITY, number);
  return std::abs(number) <= precision.smallest / 2 ? 0 : number;
}

bool is_real(const Tensor& tensor) {
  return tensor.has_data() && is_floating(tensor.type) && !is_complex(tensor.type);
}

/// The first number that is no longer finite; or else, of a constant that is now all 0, one that
/// was not.
std::optional<Loss> loss_in(const Conversion& conversion) {
  const Tensor& before = *conversion.before;
  const Tensor& after = conversion.after != nullptr ? *conversion.after : before;
  if (!is_real(before) || !is_real(after) || before.elements != after.elements) return std::nullopt;

  Sides streams{graph::NumberStream(before), graph::NumberStream(after)};
  Sides<std::vector<double>> block;
  double largest = 0;
  bool is_all_zero = true;
  for (std::uint64_t left = before.elements; left > 0; left -= block.base.size()) {
    for (const Side side : kSides) {
      block[side].resize(std::min<std::uint64_t>(left, graph::kBlockNumbers));
      streams[side].read(block[side]);
    }
    for (const auto [was, stored] : std::views::zip(block.base, block.head)) {
      const double is = conversion.after != nullptr ? stored : cast_to(conversion.type, was);
      if (std::isfinite(was) && !std::isfinite(is)) return Loss{conversion, was, is};
      if (std::abs(was) > std::abs(largest)) largest = was;
      is_all_zero &= is == 0;
    }
  }
  const bool was_small = std::abs(largest) <= kLargestEpsilon;
  if (is_all_zero && largest != 0 && was_small && !before.is_weight)
    return Loss{conversion, largest, 0};
  return std::nullopt;
}

void add_tensor_pairs(std::vector<Conversion>& found, const Pair& pair) {
  for (const diff::TensorPair& tensors : pair.diff.tensors) {
    if (!tensors.compared || tensors.basis != diff::TensorPair::Basis::Place) continue;
    const Tensor& before = pair.tensor(Side::Base, tensors.values.base);
    const Tensor& after = pair.tensor(Side::Head, tensors.values.head);
    // The differ has read all weights, and knows which are worth reading again.
    const bool is_suspect = before.elements <= kMostElementsOfConstant
                                ? tensors.is_converted || !tensors.same_values
                                : tensors.movement && tensors.movement->non_finite > 0;
    if (!is_suspect) continue;
    found.push_back({&before, &after, after.type, tensors.values.head,
                     tensors.readers.empty() ? kNone : tensors.readers.front().head});
  }
}

const Tensor* fill_of(const Model& model, NodeId node) {
  const graph::Attribute* value = node == kNone ? nullptr : model.nodes[node].attribute("value");
  return value == nullptr || value->tensors().empty() ? nullptr
                                                      : &model.tensors[value->tensors().front()];
}

/// The fill of a ConstantOfShape, and a constant that a new Cast narrows.
void add_nodes(std::vector<Conversion>& found, const Pair& pair) {
  const Model& head = pair[Side::Head];
  for (NodeId id = 0; id < head.nodes.size(); ++id) {
    const graph::Node& node = head.nodes[id];
    if (node.attributes.empty()) continue;
    const NodeId partner = pair.matching.nodes.head[id];
    const Sides fill{fill_of(pair[Side::Base], partner), fill_of(head, id)};
    if (fill.base != nullptr && fill.head != nullptr)
      found.push_back({fill.base, fill.head, fill.head->type, kNone, id});

    const std::int64_t to = node.int_attribute("to", 0);
    const Tensor* constant = head.constant(node.input(0));
    const bool is_new =
        partner == kNone || pair[Side::Base].nodes[partner].int_attribute("to", 0) != to;
    if (is_new && to == std::to_underlying(DataType::Float16) && constant != nullptr &&
        pair.is_usable(Side::Head, node.input(0)))
      found.push_back({constant, nullptr, DataType::Float16, node.input(0), id});
  }
}

/// "A value of `fc.weight` went from 1e5 to inf in `float16`, as in 2 more tensors".
Phrase losses_phrase(const std::vector<Loss>& losses, const Model& head) {
  const Conversion& first = losses.front().conversion;
  Phrase phrase;
  if (first.value != kNone && (first.before->is_weight || first.reader == kNone)) {
    phrase.words("A value of ").code(head.values[first.value].name);
  } else {
    phrase.words("A constant of ").code(head.op_of(first.reader).type);
    phrase.append(place_phrase(head, {first.reader}));
  }
  phrase.words(
      fmt::format(" went from {} to {}", format_small(losses.front().was, 3),
                  std::isnan(losses.front().is) ? "NaN" : fmt::to_string(losses.front().is)));
  if (first.type != first.before->type) phrase.words(" in ").code(name_of(first.type));
  if (losses.size() > 1)
    phrase.words(", as in " + report::counted(losses.size() - 1, "more tensor"));
  return phrase;
}

std::string remedy_for(const Loss& loss) {
  const DataType type = loss.conversion.type;
  if (type == loss.conversion.before->type) {
    return loss.conversion.before->is_weight ? "Check the training and the checkpoint"
                                             : "Keep the number that it was";
  }
  const graph::Precision precision = precision_of(type);
  return fmt::format("Keep that part in {}, or {}", name_of(loss.conversion.before->type),
                     loss.is == 0 ? "raise it above " + format_small(precision.smallest)
                                  : "clamp it to ±" + format_small(precision.largest, 5));
}

}  // namespace

void note_lost_values(Notes& notes, const Pair& pair, const Evidence& evidence) {
  std::vector<Conversion> conversions;
  add_tensor_pairs(conversions, pair);
  add_nodes(conversions, pair);
  std::vector<Loss> zeroed;
  std::vector<Loss> unbounded;
  for (const Conversion& conversion : conversions) {
    const std::optional<Loss> loss = loss_in(conversion);
    // An author may choose -inf for a mask, and the trials have had rows that are all masked.
    const bool is_meant = loss && loss->is == -HUGE_VAL &&
                          conversion.type == conversion.before->type &&
                          evidence.verdict == results::Verdict::Same;
    if (loss && !is_meant) (loss->is == 0 ? zeroed : unbounded).push_back(*loss);
  }

  for (const auto& [losses, consequence] :
       {std::pair(&unbounded, ": what is computed from it may be NaN. "),
        {&zeroed, ": as an epsilon, it no longer keeps a divisor from 0. "}}) {
    if (losses->empty()) continue;
    Phrase note = losses_phrase(*losses, pair[Side::Head]).words(consequence);
    notes.push_back({Gate::LostValues, note.words(remedy_for(losses->front()))});
  }

  if (const auto& overflow = evidence.overflow) {
    Phrase note = Phrase().words("Values overflow ").code(name_of(overflow->type));
    note.words(" at ").code(overflow->node);
    note.words(fmt::format(
        ", where base reaches {}: a CPU may hide it, and a GPU will not. Keep that part in float32",
        format_small(overflow->largest, 3)));
    notes.push_back({Gate::LostValues, note});
  }
}

}  // namespace archdiff::notes
