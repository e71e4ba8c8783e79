#include "trials/inputs.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "match/dims.h"
#include "support/text.h"

namespace archdiff::trials {
namespace {

using graph::DataType;
using runtime::Array;
using AxisKind = infer::Axis::Kind;
using Counts = infer::InputRole::Counts;

constexpr std::int64_t kMaxElements = std::int64_t{1} << 26U;  // of one input
/// No deployment has a size, a position or an id past this.
constexpr std::int64_t kLargestNumber = (std::int64_t{1} << 24U) - 3;

Side side_of(ValuePair root) {
  return root.base == kNone ? Side::Head : Side::Base;
}

/// Its heads, or their size.
bool is_layout_of_cache(const infer::Axis& axis) {
  return axis.of_cache && axis.kind == AxisKind::Length;
}

std::vector<graph::Dim> declared_shape(const graph::Model& model, ValueId input) {
  return model.type_of({input, model.values[input].type}).shape.value_or(std::vector<graph::Dim>());
}

}  // namespace

/// The numbers of one trial.
class Inputs::Draw {
 public:
  Draw(const Inputs& inputs, const Trial& trial)
      : inputs_(inputs), pair_(inputs.pair_), trial_(trial), scenario_(trial.scenario) {
    for (const Input& input : inputs.inputs_ | std::views::reverse) {
      const infer::Dims dims = dims_of(input.values);
      if (input.role.is_cache && dims.size() == 4) past_ = dims[2];
      if (!input.role.is_cache && input.kind != Kind::Mask && dims.size() > 1) added_ = dims[1];
    }
    const auto length = std::ranges::find(inputs.symbols_, AxisKind::Length, &Symbol::kind);
    if (length != inputs.symbols_.end() && trial.sizing->dims.contains(length->name))
      added_ = trial.sizing->dims.at(length->name);
  }

  Sample sample() const {
    Sample sample;
    for (std::size_t number = 0; number < trial_.piece->roots.size(); ++number) {
      const ValuePair root = trial_.piece->roots[number];
      const Input* input = inputs_.input_at(root);
      const Array* given = input != nullptr ? inputs_.given(*input, scenario_) : nullptr;
      if (input != nullptr && input->has_default && given == nullptr && !overrides(*input))
        continue;
      for (const Side side : kSides) {
        if (root[side] == kNone) continue;
        const infer::Fact* fact = trial_.sizing->facts[side][root[side]];
        Array& array = sample.feeds[side][root[side]];
        if (given != nullptr) {
          array = converted(*given, fact != nullptr ? fact->element.type : given->type);
        } else if (array = shape_of(side, root[side], number); !trial_.piece->is_unread[number]) {
          array = generate(number, input, std::move(array));
        }
      }
      if (input != nullptr && root.base != kNone && root.head != kNone &&
          sample.feeds.base[root.base].dims != sample.feeds.head[root.head].dims)
        sample.misfit = pair_[Side::Head].values[root.head].name;
    }
    for (const Input& input : inputs_.inputs_) {
      if (std::optional<Padded> padded = padded_by(input))
        sample.padded.push_back(*std::move(padded));
    }
    return sample;
  }

 private:
  infer::Dims dims_of(ValuePair root) const {
    const infer::Fact* fact = trial_.sizing->facts[side_of(root)][root[side_of(root)]];
    return fact != nullptr && fact->dims ? *fact->dims : infer::Dims();
  }

  Array shape_of(Side side, ValueId value, std::size_t root) const {
    const infer::Fact* fact = trial_.sizing->facts[side][value];
    if (fact == nullptr || !fact->has_shape() ||
        infer::product(*fact->dims) > (trial_.piece->is_unread[root] ? 8 : 1) * kMaxElements ||
        (!runtime::can_hold_numbers(fact->element.type) &&
         fact->element.type != DataType::String)) {
      throw NoInput(fmt::format("{}{}", pair_[side].values[value].name,
                                fact == nullptr ? "" : ", " + infer::to_string(*fact)));
    }
    return {fact->element.type, *fact->dims};
  }

  /// An exporter may list all its constants as inputs, and nobody feeds those.
  bool overrides(const Input& input) const {
    const auto is_weight = [&](const Input& each) {
      const Side side = side_of(each.values);
      return each.has_default && pair_.tensor(side, each.values[side]).is_weight;
    };
    return scenario_.overrides_defaults && input.values.base != kNone &&
           input.values.head != kNone && std::ranges::none_of(inputs_.inputs_, is_weight);
  }

  std::int64_t new_among(std::int64_t length) const {
    return past_ > 0 ? std::min(added_, length) : length;
  }

  /// The positions that we pad, of the last row. Each token still sees some other, unless the whole
  /// row goes.
  std::pair<std::int64_t, std::int64_t> gap_in(std::int64_t length) const {
    switch (scenario_.padding) {
      case Padding::Right: return {length - (new_among(length) / 2), length};
      case Padding::Left: return {0, std::min<std::int64_t>(2, length - 1)};
      case Padding::Whole: return {0, length};
      default: return {};
    }
  }

  std::optional<Padded> padded_by(const Input& input) const {
    const Array* given = inputs_.given(input, scenario_);
    const infer::Dims dims = given != nullptr ? given->dims : dims_of(input.values);
    // Anything may be true or false. Only a name says that what is false does not count.
    const bool is_mask =
        input.kind == Kind::Mask && input.name.contains("mask") && dims.size() == 2;
    const bool counts = input.kind == Kind::Lengths && dims.size() == 1;
    const std::int64_t length = is_mask ? dims[1] : past_ + added_;
    const bool is_padded = given != nullptr
                               ? given->numbers() > 0 && (is_mask || (counts && is_rows_own(input)))
                               : (is_mask && scenario_.padding != Padding::None) ||
                                     (counts && scenario_.padding == Padding::Right);
    if (!is_padded || dims[0] > kMaxElements / std::max<std::int64_t>(length, 1))
      return std::nullopt;

    const auto gap = gap_in(length);
    const double last = input.role.counts == Counts::LastPosition ? 0 : -1;
    return padding_of(dims[0], length, new_among(length), [&](std::int64_t row, std::int64_t at) {
      if (given == nullptr) return row == dims[0] - 1 && at >= gap.first && at < gap.second;
      if (is_mask) return (given->number((row * length) + at) != 0) == input.role.marks_padding;
      return static_cast<double>(at) > given->number(row) + last;
    });
  }

  /// Of lengths.
  static bool is_rows_own(const Input& input) {
    return input.role.counts != Counts::LongestRow && !input.name.contains("past");
  }

  Array generate(std::size_t root, const Input* input, Array shape) const {
    const ValuePair values = trial_.piece->roots[root];
    const Hash key =
        mix(inputs_.seed_, input != nullptr ? hash_bytes(input->name) : root, scenario_.seed);
    const auto fill = [&](auto number_at) {
      return runtime::make_array(shape.type, shape.dims, number_at);
    };
    if (shape.type == DataType::String) {
      for (std::int64_t index = 0; index < infer::product(shape.dims); ++index)
        graph::append_string_element(shape.bytes, std::to_string(mix(key, index) % 10));
      return shape;
    }
    const infer::Fact& fact = *trial_.sizing->facts[side_of(values)][values[side_of(values)]];
    if (input != nullptr && input->has_default) {
      const auto usual = read_numbers(pair_.tensor(Side::Base, values.base), kMaxElements);
      return fill([&](std::size_t at) {
        const double number = usual && at < usual->size() ? (*usual)[at] : 0;
        return shape.type == DataType::Bool ? 1 - number : number == 0 ? 1 : 2 * number;
      });
    }
    if (fact.values && std::ssize(*fact.values) == infer::product(shape.dims))
      return fill([&](std::size_t at) { return (*fact.values)[at]; });

    const bool is_real = input != nullptr ? input->kind == Kind::Real : is_floating(shape.type);
    const Planted* planted =
        scenario_.planted && (is_real ? !scenario_.planted->root : scenario_.planted->root == root)
            ? &*scenario_.planted
            : nullptr;
    if (planted != nullptr && input != nullptr && input->kind == Kind::Positions) {
      const auto shift = planted->number - static_cast<double>(past_ + added_ - 1);
      return fill([&](std::size_t at) { return std::max(0.0, shift + position_at(shape, at)); });
    }
    const bool is_coarse = std::ranges::any_of(kSides, [&](Side side) {
      const infer::Fact* each =
          values[side] == kNone ? nullptr : trial_.sizing->facts[side][values[side]];
      return each != nullptr && bit_width(each->element.type) == 16;
    });
    const auto span = scenario_.spans.find(root);
    const bool is_single = infer::product(shape.dims) == 1;
    return fill([&](std::size_t at) {
      if (planted != nullptr && (planted->is_everywhere || is_single || at % 3 == 1))
        return planted->number;
      if (is_real && span != scenario_.spans.end())
        return std::lerp(span->second.low, span->second.high,
                         (runtime::random_real(key, at) + 2) / 4);
      if (is_real) return real_at(key, at, is_coarse, shape.type);
      return input != nullptr ? integer_at(*input, shape, key, at)
                              : static_cast<double>((at + 1) % 2);
    });
  }

  double real_at(Hash key, std::size_t at, bool is_coarse, DataType type) const {
    if (scenario_.has_zeros && at % 3 == 0) return 0;
    double number = runtime::random_real(key, at, is_coarse);
    if (scenario_.is_positive) number = std::abs(number);
    if (trial_.is_shaken) {
      const double digit = bit_width(type) == 16 ? precision_of(type).relative : 0x1p-22;
      number *= 1 + (digit * runtime::random_real(~key, at));
    }
    return scenario_.scale == 0 ? 0 : scenario_.scale * number;
  }

  /// It counts the tokens that a mask keeps.
  double position_at(const Array& shape, std::size_t at) const {
    const std::int64_t row = shape.dims.empty() ? 1 : shape.dims.back();
    const std::int64_t rows = shape.dims.size() < 2 ? 0 : shape.dims[shape.dims.size() - 2];
    const auto index = static_cast<std::int64_t>(at);
    const bool is_shifted = scenario_.padding == Padding::Left && rows > 0 &&
                            index / row % rows == rows - 1 &&
                            std::ranges::contains(inputs_.inputs_, Kind::Mask, &Input::kind);
    const std::int64_t skipped = is_shifted ? gap_in(past_ + row).second : 0;
    return static_cast<double>(std::max<std::int64_t>(past_ + (index % row) - skipped, 0));
  }

  double integer_at(const Input& input, const Array& shape, Hash key, std::size_t at) const {
    const auto index = static_cast<std::int64_t>(at);
    const std::int64_t row = shape.dims.empty() ? 1 : shape.dims.back();
    const std::int64_t rows = shape.dims.empty() ? 1 : shape.dims.front();
    const std::int64_t table = input.role.table_rows;
    if (!scenario_.counts.empty() && inputs_.is_counted(input)) {
      const auto from_end = static_cast<std::size_t>(row - (index % row));
      const std::vector<std::int64_t>& counts = scenario_.counts;
      return static_cast<double>(from_end > counts.size() ? 1 : counts[counts.size() - from_end]);
    }
    switch (input.kind) {
      case Kind::Flag: {
        const auto number = std::ranges::find(inputs_.flags_, input.name) - inputs_.flags_.begin();
        return 1 - ((scenario_.cleared_flags >> (number % 32)) & 1U);
      }
      case Kind::Mask: {
        const auto [from, to] = gap_in(row);
        const bool is_last =
            shape.dims.size() < 2 || index / (infer::product(shape.dims) / rows) == rows - 1;
        const bool is_kept = !is_last || index % row < from || index % row >= to;
        return is_kept != input.role.marks_padding ? 1 : 0;
      }
      case Kind::Positions:
        return table > 2 ? std::fmod(position_at(shape, at), table) : position_at(shape, at);
      case Kind::Lengths: {
        const bool is_short = scenario_.padding == Padding::Right && index == rows - 1 &&
                              input.role.counts != Counts::LongestRow && rows > 1;
        const std::int64_t length = input.name.contains("past") ? past_
                                    : is_short                  ? gap_in(past_ + added_).first
                                                                : past_ + added_;
        return static_cast<double>(length - (input.role.counts == Counts::LastPosition ? 1 : 0));
      }
      case Kind::Rate: return 16'000;
      default: break;
    }
    const Hash random = mix(key, at) >> 8U;
    const std::int64_t bound = table > 0 ? table : bit_width(shape.type) == 8 ? 256 : 10;
    if (scenario_.has_zeros || shape.type == DataType::Bool)
      return static_cast<double>(random % std::min<std::int64_t>(bound, 2));
    // It may be a number like any other, or an index that we could not follow.
    const bool is_negative =
        table == 0 && scenario_.seed == 1 && is_signed(shape.type) && (random & 1024U) != 0;
    return static_cast<double>(random % bound) * (is_negative ? -1 : 1);
  }

  const Inputs& inputs_;
  const Pair& pair_;
  const Trial& trial_;
  const Scenario& scenario_;
  std::int64_t past_ = 0;   // tokens in the cache
  std::int64_t added_ = 1;  // and new ones
};

Inputs::Inputs(const Subject& subject, const graph::DimSettings& dims, std::uint64_t seed,
               std::span<const examples::Binding> examples)
    : pair_(subject.pair), dims_(dims), seed_(seed), examples_(examples) {
  for (const ValuePair root : whole_models(pair_).roots) {
    for (const Side side : kSides) positions_[side][root[side]] = inputs_.size();
    inputs_.push_back(describe(root));
    if (inputs_.back().kind == Kind::Flag) flags_.push_back(inputs_.back().name);
  }
  for (const Side side : kSides) {
    counts_tokens_ |= std::ranges::any_of(pair_[side].op_traits, [](const graph::OpTraits* op) {
      return op->last_position != graph::kNoSlot;
    });
  }
  find_symbols();
}

Inputs::Input Inputs::describe(ValuePair values) const {
  Input input{.values = values};
  graph::Type type;
  bool is_whole = false;
  for (const Side side : {Side::Head, Side::Base}) {
    if (values[side] == kNone) continue;
    const graph::Value& value = pair_[side].values[values[side]];
    const graph::Port& port = pair_[side].main().inputs[value.slot];
    const infer::InputRole role = infer::role_of(pair_[side], port);
    type = pair_[side].type_of(port);
    input.name = lower_case(value.name);
    input.role.is_mask |= role.is_mask;
    input.role.is_cache |= role.is_cache;
    input.role.marks_padding = role.marks_padding;
    input.role.counts = std::max(input.role.counts, role.counts);
    input.base_rows = role.table_rows;
    if (role.table_rows > 0 &&
        (input.role.table_rows == 0 || role.table_rows < input.role.table_rows))
      input.role.table_rows = role.table_rows;
    input.has_default &= value.tensor != kNone;
    is_whole |= !is_floating(type.element);
  }
  const std::vector<graph::Dim> shape = type.shape.value_or(std::vector<graph::Dim>());
  const bool is_single = shape.empty() || (shape.size() == 1 && shape.front().size == 1);
  const std::string& name = input.name;
  input.kind = input.role.counts != Counts::Nothing          ? Kind::Lengths
               : input.role.is_mask                          ? Kind::Mask
               : !is_whole                                   ? Kind::Real
               : type.element == DataType::Bool && is_single ? Kind::Flag
               : name.contains("position")                   ? Kind::Positions
               : name.contains("len") && shape.size() < 2    ? Kind::Lengths
               : name == "sr" || name.ends_with("_rate")     ? Kind::Rate
                                                             : Kind::Integer;
  return input;
}

const Array* Inputs::given(const Input& input, const Scenario& scenario) const {
  for (const Side side : {Side::Head, Side::Base}) {
    if (scenario.example == nullptr || input.values[side] == kNone) continue;
    const auto found = scenario.example->inputs.find(pair_[side].values[input.values[side]].name);
    if (found != scenario.example->inputs.end()) return found->second;
  }
  return nullptr;
}

void Inputs::find_symbols() {
  const graph::Model& base = pair_[Side::Base];
  axes_ = infer::open_axes(base);
  const graph::DimSettings ranged{
      .ranges = match::align_ranges(pair_.models, pair_.matching, dims_.ranges)};
  const bool has_cache = std::ranges::contains(axes_, AxisKind::Past, &infer::Axis::kind);
  for (const infer::Axis& axis : axes_) {
    // A mask beside a cache is as long as the other sizes make it.
    if (axis.symbols != graph::SymbolSet{axis.name} || dims_.formulas.contains(axis.name) ||
        (axis.of_mask && has_cache) || is_layout_of_cache(axis) ||
        std::ranges::contains(symbols_, axis.name, &Symbol::name))
      continue;
    Symbol symbol{axis.name, axis.kind, infer::range_of(base, ranged, axis.name)};
    // Rows that are not the batch, such as the features of a prompt's images.
    const bool is_list = axis.kind == AxisKind::Batch && axis.name != axes_.front().name &&
                         !axis.name.contains('[') && !lower_case(axis.name).contains("batch");
    if (axis.kind != AxisKind::Past && !is_list) symbol.range.min = symbol.range.at_least(1);
    symbol.range.max = std::min(symbol.range.max, kLargestNumber);
    symbols_.push_back(std::move(symbol));
  }
}

const Inputs::Input* Inputs::input_at(ValuePair root) const {
  const auto found = positions_[side_of(root)].find(root[side_of(root)]);
  return found == positions_[side_of(root)].end() ? nullptr : &inputs_[found->second];
}

Trial Inputs::trial_of(std::shared_ptr<const Piece> piece, Scenario scenario) const {
  graph::DimSettings dims = dims_;
  if (!scenario.is_given) dims.sizes.clear();
  for (const Input& input : inputs_) {
    const Array* array = given(input, scenario);
    for (const Side side : kSides) {
      if (array == nullptr || input.values[side] == kNone) continue;
      const std::vector<graph::Dim> shape = declared_shape(pair_[side], input.values[side]);
      for (std::size_t axis = 0; axis < shape.size() && shape.size() == array->dims.size();
           ++axis) {
        const std::string name =
            dim_name(shape[axis], pair_[side].values[input.values[side]].name, axis);
        if (!name.empty()) dims.override_with({{{name, array->dims[axis]}}});
      }
    }
  }
  dims.sizes.insert(scenario.pinned.begin(), scenario.pinned.end());

  // An empty cache would fit any layout.
  for (const infer::Axis& axis : axes_ | std::views::filter(is_layout_of_cache)) {
    const graph::DimValues* first =
        sizings_.empty() ? nullptr : &std::get<2>(sizings_.front())->dims;
    if (first != nullptr && first->contains(axis.name))
      dims.sizes.emplace(axis.name, first->at(axis.name));
  }

  // Of the plan, only the kinds that the model has may tell two sizings apart.
  infer::SizePlan& plan = scenario.plan;
  const auto size_of = [&](AxisKind kind, std::int64_t& planned) {
    const auto axis = std::ranges::find(axes_, kind, &infer::Axis::kind);
    if (axis == axes_.end()) return planned = 1;
    return dims.sizes.contains(axis->name) ? dims.sizes.at(axis->name) : planned;
  };
  size_of(AxisKind::Image, plan.image);
  const std::int64_t batch = size_of(AxisKind::Batch, plan.batch);
  const std::int64_t added = size_of(AxisKind::Length, plan.length);
  size_of(AxisKind::Past, plan.past);
  // An op that takes a row's length from its mask knows only prompts that are padded at their end,
  // and takes several new tokens beside a cache only in a batch of one.
  if (counts_tokens_) {
    if (scenario.padding != Padding::Right) scenario.padding = Padding::None;
    const bool needs_prompt = scenario.padding == Padding::Right || (batch > 1 && added > 1);
    for (const Symbol& symbol : symbols_) {
      const bool is_users = scenario.is_users() && dims.sizes.contains(symbol.name);
      if (needs_prompt && symbol.kind == AxisKind::Past && !is_users) dims.sizes[symbol.name] = 0;
    }
  }

  auto known = std::ranges::find_if(sizings_, [&](const auto& entry) {
    const auto& [known_plan, sizes, sizing] = entry;
    return sizing->dims == dims.sizes || (known_plan == plan && sizes == dims.sizes);
  });
  if (known == sizings_.end()) {
    auto sizing = std::make_shared<const Sizing>(
        pair_, infer::choose_sizes(pair_.models, &pair_.matching, dims, plan));
    known = sizings_.emplace(sizings_.end(), plan, dims.sizes, std::move(sizing));
  }
  return {std::move(piece), std::move(scenario), std::get<2>(*known)};
}

Scenario Inputs::resized(const Trial& from, const std::string& symbol, std::int64_t size) const {
  Scenario scenario = from.scenario;
  for (const Symbol& each : symbols_) {
    if (!from.sizing->corrected.contains(each.name) && from.sizing->dims.contains(each.name))
      scenario.pinned[each.name] = from.sizing->dims.at(each.name);
  }
  scenario.pinned[symbol] = size;
  return scenario;
}

Sample Inputs::sample_of(const Trial& trial) const {
  return Draw(*this, trial).sample();
}

std::optional<graph::SizeRange> Inputs::range_of_root(const Trial& trial, ValuePair root) const {
  const infer::Fact* fact = trial.sizing->facts[side_of(root)][root[side_of(root)]];
  if (fact == nullptr || fact->values || is_floating(fact->element.type) ||
      bit_width(fact->element.type) < 8 || fact->element.type == DataType::Bool)
    return std::nullopt;
  const unsigned bits = bit_width(fact->element.type) - (is_signed(fact->element.type) ? 1 : 0);
  const std::int64_t most = bits > 24 ? kLargestNumber : (std::int64_t{1} << bits) - 1;
  const Input* input = input_at(root);
  if (input == nullptr) return graph::SizeRange{0, most};
  if (input->has_default || input->kind == Kind::Mask || input->kind == Kind::Lengths)
    return std::nullopt;
  if (input->base_rows > 2) return graph::SizeRange{0, input->base_rows - 1};
  const bool may_be_negative =
      input->kind == Kind::Integer && input->base_rows == 0 && is_signed(fact->element.type);
  return graph::SizeRange{may_be_negative ? -most : 0, most};
}

bool Inputs::is_random(ValuePair root) const {
  const Input* input = input_at(root);
  return input != nullptr && input->kind == Kind::Integer;
}

bool Inputs::is_counted(const Input& input) const {
  const Side side = side_of(input.values);
  const std::vector<graph::Dim> shape = declared_shape(pair_[side], input.values[side]);
  return input.kind == Kind::Integer && input.role.table_rows <= 2 && !input.has_default &&
         shape.size() <= 2 && (shape.empty() || shape.back().size.value_or(5) <= 4);
}

std::vector<Scenario> Inputs::counted(const Trial& from) const {
  graph::SymbolSet own;  // that count the rows of such inputs
  bool has_any = false;
  for (const Input& input : inputs_) {
    if (!is_counted(input) || input.values.base == kNone) continue;
    has_any = true;
    for (std::size_t axis = 0;
         const graph::Dim& dim : declared_shape(pair_[Side::Base], input.values.base))
      own.insert(dim_name(dim, pair_[Side::Base].values[input.values.base].name, axis++));
  }
  std::vector<Scenario> scenarios;
  using Grid = std::vector<std::int64_t>;
  for (const auto& [rows, grid] : {std::pair(1, Grid{1, 4, 4}),
                                   {2, {1, 4, 8}},
                                   {1, {2, 6, 2}},
                                   {1, {1, 1, 1}},
                                   {1, {1, 12, 12}},
                                   {1, {1, 32, 32}}}) {
    Scenario scenario = from.scenario;
    scenario.counts = grid;
    std::size_t side = 1;
    for (const Symbol& symbol : symbols_) {
      const bool is_batch = symbol.name.starts_with("batch");
      scenario.pinned[symbol.name] = own.contains(symbol.name) || is_batch ? rows
                                     : symbol.kind == AxisKind::Past       ? 0
                                     : symbol.kind == AxisKind::Image ? grid[1 + (side ^= 1U)]
                                                                      : rows * infer::product(grid);
    }
    if (has_any) scenarios.push_back(std::move(scenario));
  }
  return scenarios;
}

bool Inputs::has_given_sizes() const {
  const auto is_given = [&](const infer::Axis& axis) {
    return dims_.sizes.contains(axis.name) ||
           std::ranges::any_of(axis.symbols,
                               [&](const auto& name) { return dims_.sizes.contains(name); });
  };
  return std::ranges::any_of(axes_, is_given) ||
         std::ranges::any_of(infer::open_axes(pair_[Side::Head]), is_given);
}

}  // namespace archdiff::trials
