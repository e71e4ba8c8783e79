#include "judge/file_effects.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "trials/edits.h"

namespace archdiff::judge {
namespace {

using diff::Change;
using graph::kNone;
using precision::Grain;

/// What a record is about, from the most telling to the least.
enum class Topic : std::uint8_t { Own, NewValues, Constant, Node, Parameter, Operand };

Hash key_of(Topic topic, Side side, std::uint32_t id) {
  return mix(std::to_underlying(topic), std::to_underlying(side), id);
}

/// Of a record that is about a port, a function or the whole model.
Hash own_key(const Change& record) {
  if (record.port) return mix(hash_bytes(record.port->name), record.port->is_input ? 1 : 0);
  return mix(std::to_underlying(record.kind),
             hash_bytes(record.function ? record.function->name : ""));
}

const std::optional<diff::NodeRef>& node_of(const Change& record, Side side) {
  return side == Side::Base ? record.base : record.head;
}

/// The records of the files, by what they are about.
class RecordIndex {
 public:
  explicit RecordIndex(const diff::Pair& files) : files_(files) {
    for_each_record(files.diff.changes, [&](const Change& record) { add(record); });
  }

  /// Those that make up a record of the lifted pair.
  std::vector<const Change*> behind(const LiftedPair& lifted, const Change& record) const {
    std::map<Topic, std::vector<Hash>> keys;
    for (const Side side : kSides) {
      const auto add_node = [&](graph::NodeId node) {
        for (const Topic topic : {Topic::Node, Topic::Parameter}) {
          if (node != kNone)
            keys[topic].push_back(key_of(topic, side, lifted.sides[side].nodes[node]));
        }
      };
      if (node_of(record, side)) add_node(node_of(record, side)->id);
      for (const std::uint32_t number :
           record.tensor ? record.tensor->pairs : std::vector<std::uint32_t>()) {
        const diff::TensorPair& tensors = lifted.diff.tensors[number];
        for (const Sides<graph::NodeId> readers : tensors.readers) add_node(readers[side]);
        const graph::ValueId value = lifted.sides[side].values[tensors.values[side]];
        const auto how = precision::quantization_of(files_[side], value);
        for (const graph::ValueId part :
             {value, how ? how->scale : kNone, how ? how->zero_point : kNone}) {
          for (const Topic topic : {Topic::NewValues, Topic::Constant, Topic::Operand})
            keys[topic].push_back(key_of(topic, side, part));
        }
      }
    }
    if (keys.empty() || record.port) keys[Topic::Own] = {own_key(record)};
    std::vector<const Change*> found;
    for (auto of_topic = keys.begin(); of_topic != keys.end() && found.empty(); ++of_topic) {
      for (const Hash key : of_topic->second) {
        for (auto [at, end] = records_.equal_range(key); at != end; ++at)
          found.push_back(at->second);
      }
    }
    return found;
  }

 private:
  void add(const Change& record) {
    const auto add_key = [&](Topic topic, Side side, std::uint32_t id) {
      if (id != kNone) records_.emplace(key_of(topic, side, id), &record);
    };
    if (record.port || (!record.base && !record.head && !record.tensor))
      records_.emplace(own_key(record), &record);
    for (const Side side : kSides) {
      for (const std::uint32_t number :
           record.tensor ? record.tensor->pairs : std::vector<std::uint32_t>()) {
        const diff::TensorPair& tensors = files_.diff.tensors[number];
        const graph::ValueId value = tensors.values[side];
        const bool is_new = trials::is_new_weight(files_, record) ||
                            (!record.tensor->is_weight && !tensors.same_values);
        add_key(is_new ? Topic::NewValues : Topic::Constant, side, value);
        for (const Sides<graph::NodeId> readers : tensors.readers) {
          if (precision::is_quantization_parameter(files_[side], value))
            add_key(Topic::Parameter, side, readers[side]);
        }
      }
      if (record.tensor || !node_of(record, side)) continue;
      add_key(Topic::Node, side, node_of(record, side)->id);
      for (const graph::ValueId input : files_[side].nodes[node_of(record, side)->id].inputs)
        add_key(Topic::Operand, side, input);
    }
  }

  const diff::Pair& files_;
  std::unordered_multimap<Hash, const Change*> records_;
};

Grain grain_of_tensors(const diff::Pair& pair, const diff::TensorPair& tensors) {
  const auto [base, head] = tensors.values;
  const bool is_of_precision =
      pair.tensor(Side::Base, base).type != pair.tensor(Side::Head, head).type ||
      (tensors.movement && tensors.movement->rounded) ||
      precision::is_quantization_parameter(pair[Side::Head], head);
  return is_of_precision ? std::max(precision::grain_of_tensor(pair[Side::Base], base),
                                    precision::grain_of_tensor(pair[Side::Head], head))
                         : Grain::Exact;
}

}  // namespace

Grain grain_of(const diff::Pair& pair, const Change& record) {
  Grain grain = Grain::Exact;
  for (const Change& inner : record.changes) grain = std::max(grain, grain_of(pair, inner));
  for (const std::uint32_t number :
       record.tensor ? record.tensor->pairs : std::vector<std::uint32_t>())
    grain = std::max(grain, grain_of_tensors(pair, pair.diff.tensors[number]));
  for (const diff::Detail& detail : record.details) {
    const Sides types{detail.get<graph::Type>(Side::Base), detail.get<graph::Type>(Side::Head)};
    if (types.base != nullptr && types.head != nullptr &&
        types.base->element != types.head->element)
      grain = std::max({grain, precision::grain_of(types.base->element),
                        precision::grain_of(types.head->element)});
  }
  for (const Side side : kSides) {
    if (record.tensor || record.kind == diff::Kind::ChangedConnectivity || !node_of(record, side))
      continue;
    const graph::NodeId node = node_of(record, side)->id;
    const graph::OpTraits& op = pair[side].traits_of(node);
    const bool is_about_rounding =
        record.kind != diff::Kind::ChangedAttrs || op.has(graph::Trait::Converts) ||
        (!op.precision.empty() &&
         std::ranges::contains(record.details, op.precision, &diff::Detail::name));
    if (is_about_rounding) grain = std::max(grain, precision::grain_of_node(pair[side], node));
  }
  return grain;
}

results::Effects effects_on_files(const diff::Pair& files, const LiftedPair& lifted,
                                  const results::Effects& effects) {
  const RecordIndex index(files);
  results::Effects carried;
  const auto raise = [&](const Change* record, results::Verdict effect) {
    carried[record] = std::max(carried[record], effect);
  };
  for_each_record(lifted.diff.changes, [&](const Change& record) {
    for (const Change* source : index.behind(lifted, record)) raise(source, effects.at(&record));
  });
  for_each_record(files.diff.changes, [&](const Change& record) {
    for (const Change& inner : record.changes) {
      if (carried.contains(&inner)) raise(&record, carried.at(&inner));
    }
  });
  return carried;
}

}  // namespace archdiff::judge
