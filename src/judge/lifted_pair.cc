#include "judge/lifted_pair.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/rounded_data.h"
#include "graph/tensor_data.h"
#include "infer/defaults.h"
#include "infer/sizes.h"
#include "load/normal_form.h"
#include "match/match.h"
#include "precision/converted_distance.h"
#include "support/parallel.h"

namespace archdiff::judge {
namespace {

using graph::kNone;
using graph::NodeId;
using graph::Trait;
using graph::ValueId;
using precision::Rounding;

std::vector<graph::DataType> types_of(const graph::Model& model, const infer::Shapes& shapes) {
  const std::vector<const infer::Fact*> facts = facts_by_value(model, shapes);
  std::vector<graph::DataType> types;
  for (const auto& [value, fact] : std::views::zip(model.values, facts)) {
    const auto inferred = fact == nullptr ? graph::DataType::Undefined : fact->element.type;
    const bool is_tensor = fact == nullptr || fact->kind == infer::Fact::Kind::Tensor;
    const bool is_declared = inferred == graph::DataType::Undefined && value.type != kNone &&
                             model.types[value.type].containers.empty();
    types.push_back(!is_tensor    ? graph::DataType::Undefined
                    : is_declared ? model.types[value.type].element
                                  : inferred);
  }
  return types;
}

/// Whether a matrix is transposed on its way into a product, or by it.
bool is_read_transposed(const graph::Model& model, ValueId matrix) {
  if (matrix == kNone || model.uses_of(matrix).empty()) return false;
  const NodeId reader = model.uses_of(matrix).front().node;
  const graph::OpTraits& op = model.traits_of(reader);
  if (op.has(Trait::Dequantizes)) return is_read_transposed(model, model.nodes[reader].output(0));
  return op.has(Trait::Transposes) || model.nodes[reader].int_attribute("transB", 0) != 0;
}

/// No trial is to shake it.
void make_exact(graph::Tensor& tensor) {
  if (tensor.rounded() == nullptr) return;
  graph::RoundedData data = *tensor.rounded();
  data.is_exact = true;
  tensor.data = std::make_shared<const graph::RoundedData>(std::move(data));
}

}  // namespace

LiftedPair::LiftedPair(const diff::Pair& files, const Sides<infer::Shapes>& of_files,
                       const Options& options)
    : files_(files) {
  for (const Side side : kSides) types_[side] = types_of(files[side], of_files[side]);
  hint_at_weights();
  lift(Rounding::TakenOut, options);
  if (hint_at_activations()) lift(Rounding::TakenOut, options);
  compare(/*reads_weights=*/false, options);
  share_rounded(options.threads);
  compare(/*reads_weights=*/!files.ignores_weights, options);
}

std::unique_ptr<LiftedPair> LiftedPair::rounded(const LiftedPair& exact, Rounding rounding,
                                                const Options& options) {
  std::unique_ptr<LiftedPair> lifted(new LiftedPair(exact.files_));
  lifted->types_ = exact.types_;
  lifted->hints_ = exact.hints_;
  lifted->lift(rounding, options);
  lifted->compare(/*reads_weights=*/false, options);
  return lifted;
}

void LiftedPair::lift(Rounding rounding, const Options& options) {
  for_each_side(options.threads, [&](Side side) {
    sides[side] = precision::lift(files_[side], types_[side], rounding, hints_[side]);
    load::bind_schemas(sides[side].model);
    load::mark_defaults(sides[side].model);
  });
  matching = match::match_models(pair[Side::Base], pair[Side::Head],
                                 {options.ignores_port_names, options.threads});
  pair.ignores_weights = files_.ignores_weights;
}

void LiftedPair::compare(bool reads_weights, const Options& options) {
  shapes = infer::choose_sizes(pair.models, &matching, options.dims, infer::kPlanForFigures,
                               options.threads)
               .shapes;
  for (const Side side : kSides) infer::confirm_defaults(sides[side].model, shapes[side]);
  diff = diff::diff_models(pair[Side::Base], pair[Side::Head], matching,
                           {!reads_weights,
                            options.ignores_port_names,
                            options.threads,
                            {shapes.base.output_elements, shapes.head.output_elements}});
}

void LiftedPair::hint_at_weights() {
  for (const Side side : kSides) {
    const graph::Model& other = files_[opposite(side)];
    for (const graph::Value& value : other.values) {
      if (value.tensor != kNone) hints_[side].names.insert(value.name);
    }
  }
  for (const diff::TensorPair& tensors : files_.diff.tensors) {
    const auto [base, head] = tensors.values;
    if (tensors.basis > diff::TensorPair::Basis::Quantized ||
        is_read_transposed(files_[Side::Base], base) ==
            is_read_transposed(files_[Side::Head], head))
      continue;
    const Side side =
        precision::quantization_of(files_[Side::Head], head) ? Side::Head : Side::Base;
    hints_[side].transposed.insert(tensors.values[side]);
  }
}

/// Finds each Relu and Clip that the other side has a range for. False if there is none.
bool LiftedPair::hint_at_activations() {
  for (const Side side : kSides) {
    const Side across = opposite(side);
    std::multimap<ValueId, const precision::Limit*> limits;
    for (const precision::Limit& limit : sides[across].limits) {
      limits.emplace(limit.before, &limit);
      limits.emplace(limit.value, &limit);
    }
    const auto is_written = [&](Side each, NodeId node) {
      return node != kNone && precision::range_of_activation(files_[each], sides[each].nodes[node]);
    };
    for (NodeId id = 0; id < pair[side].nodes.size() && !limits.empty(); ++id) {
      if (!is_written(side, id) || is_written(across, matching.nodes[side][id])) continue;
      const graph::Node& node = pair[side].nodes[id];
      if (node.input(0) == kNone || node.output(0) == kNone) continue;
      const auto bounds = precision::range_of_activation(pair[side], id);
      std::vector values{matching.values[side][node.input(0)]};
      for (const graph::Use use : pair[side].uses_of(node.output(0)))
        values.push_back(pair.counterpart(side, node.output(0), use));
      for (const ValueId value : values) {
        for (auto [at, end] = limits.equal_range(value); at != end; ++at) {
          if (bounds && at->second->range.lies_within(*bounds))
            hints_[across].activations.try_emplace(at->second->node, *bounds);
        }
      }
    }
  }
  return !hints_.base.activations.empty() || !hints_.head.activations.empty();
}

void LiftedPair::share_rounded(unsigned threads) {
  std::vector<Sides<graph::TensorId>> candidates;
  std::set<std::pair<graph::TensorId, graph::TensorId>> known;
  const auto add = [&](Sides<graph::TensorId> ids) {
    const graph::Tensor& base = pair[Side::Base].tensors[ids.base];
    const graph::Tensor& head = pair[Side::Head].tensors[ids.head];
    const bool is_ignored = pair.ignores_weights && (base.is_weight || head.is_weight);
    if ((base.rounded() != nullptr || head.rounded() != nullptr) && base.type == head.type &&
        !is_ignored && known.emplace(ids.base, ids.head).second)
      candidates.push_back(ids);
  };
  const auto add_values = [&](Sides<ValueId> values) {
    add({pair[Side::Base].values[values.base].tensor, pair[Side::Head].values[values.head].tensor});
  };
  for (const diff::TensorPair& tensors : diff.tensors) add_values(tensors.values);
  // Where an op was replaced, as a Gemm by a MatMul, the files may tell which weight is which.
  Sides<std::map<ValueId, ValueId>> lifted;
  for (const Side side : kSides) {
    for (ValueId value = 0; value < pair[side].values.size(); ++value) {
      if (pair[side].constant(value) != nullptr)
        lifted[side].emplace(sides[side].values[value], value);
    }
  }
  for (const auto [base, head] :
       files_.diff.tensors | std::views::transform(&diff::TensorPair::values)) {
    if (lifted.base.contains(base) && lifted.head.contains(head))
      add_values({lifted.base.at(base), lifted.head.at(head)});
  }
  for (const auto& [node, partner] : std::views::zip(pair[Side::Head].nodes, matching.nodes.head)) {
    for (const graph::Attribute& own :
         partner == kNone ? std::span<const graph::Attribute>() : node.attributes) {
      const graph::Attribute* other = pair[Side::Base].nodes[partner].attribute(own.name);
      if (other != nullptr && own.tensors().size() == 1 && other->tensors().size() == 1)
        add({other->tensors().front(), own.tensors().front()});
    }
  }

  std::vector<std::optional<graph::Distance>> distances(candidates.size());
  parallel_for(candidates.size(), threads, [&](std::size_t number) {
    const graph::Tensor& base = pair[Side::Base].tensors[candidates[number].base];
    const graph::Tensor& head = pair[Side::Head].tensors[candidates[number].head];
    distances[number] = same_values(base, head) ? graph::Distance{.rounded = true}
                                                : precision::converted_distance(base, head);
  });

  Sides<std::set<graph::TensorId>> shared;
  for (const auto& [ids, distance] : std::views::zip(candidates, distances)) {
    if (!distance || !distance->rounded) continue;
    // Two of base's may have been rounded to one of head's.
    const Side from = shared.head.contains(ids.head) ? Side::Head : Side::Base;
    if (!shared[opposite(from)].insert(ids[opposite(from)]).second) continue;
    shared[from].insert(ids[from]);
    graph::Tensor& given = sides[from].model.tensors[ids[from]];
    graph::Tensor& taken = sides[opposite(from)].model.tensors[ids[opposite(from)]];
    make_exact(given);
    std::tie(taken.data, taken.fingerprint) = std::tie(given.data, given.fingerprint);
    if (given.is_weight) weight_loss = std::max(weight_loss, distance->relative);
  }
  // A threshold that was shaken would tip whatever lies on it, and so excuse all.
  for (const Side side : kSides) {
    graph::Model& model = sides[side].model;
    for (const graph::Use use : model.uses) {
      const ValueId value = model.nodes[use.node].inputs[use.slot];
      if (model.traits_of(use.node).decides == graph::DecisionKind::Compares &&
          model.constant(value) != nullptr)
        make_exact(model.tensors[model.values[value].tensor]);
    }
  }
}

}  // namespace archdiff::judge
