// A model's symbols are seldom free. A head size may be called "kv_cache_dim" and have to be 128,
// and an image must survive five strides. So inference runs on a first guess, and each
// contradiction suggests better ones: where a Concat finds 5 against 128, a symbol that is 5 is
// tried at 128. The guess under which the most shapes are known goes on to the next round.
#include "infer/sizes.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>
#include <set>

#include "infer/input_role.h"
#include "match/dims.h"
#include "support/parallel.h"

namespace archdiff::infer {
namespace {

using graph::SizeExpression;

constexpr std::size_t kMaxFreeSymbols = 32;
constexpr std::size_t kMaxTrials = 400;
/// Inferred in all trials together.
constexpr std::size_t kMaxTriedNodes = 1'000'000;
constexpr auto kUsualSizes =
    std::to_array<std::int64_t>({1, 2, 3, 4, 8, 16, 32, 64, 128, 224, 256, 512, 1024, 16'000});

using Kind = Axis::Kind;

class Chooser {
 public:
  Chooser(const graph::Model& model, const graph::DimSettings& given, const SizePlan& plan,
          DimValues settled)
      : model_(model),
        given_(given),
        plan_(plan),
        settled_(std::move(settled)),
        axes_(open_axes(model)) {}

  DimValues first_guess() {
    DimValues dims = settled_;
    std::array<std::int64_t, 4> next{plan_.batch, plan_.length, plan_.past, plan_.image};
    std::array<std::optional<std::int64_t>, 4> last;
    // Dimensions without a name have most likely the same batch.
    const std::array<std::int64_t, 4> steps{0, 8, 0, 32};
    for (const Axis& axis : axes_) {
      for (const std::string& symbol : axis.symbols) {
        if (dims.contains(symbol) || dims.contains(axis.name) || given_.formulas.contains(symbol))
          continue;
        const Kind kind =
            std::ranges::any_of(
                axes_,
                [&](const Axis& other) { return other.name == symbol && other.kind == Kind::Past; })
                ? Kind::Past
                : axis.kind;
        const auto at = std::to_underlying(kind);
        const graph::SizeRange range = allowed(symbol);
        std::int64_t size = range.at_least(next.at(at));
        if (plan_.distinct && steps.at(at) > 0) {
          if (size == last.at(at)) size = range.at_least(size + 1);
          next.at(at) += steps.at(at);
          last.at(at) = size;
        }
        dims.emplace(symbol, size);
        free_.push_back(symbol);
      }
    }
    return completed(std::move(dims));
  }

  /// Only the symbols that first_guess() chose may change.
  void improve(DimValues& dims, Shapes& shapes) const {
    std::size_t trials = std::min(kMaxTrials, kMaxTriedNodes / (model_.nodes.size() + 1));
    std::set<DimValues> tried{dims};
    for (bool better = free_.size() <= kMaxFreeSymbols; better && has_contradiction(shapes);) {
      better = false;
      for (DimValues& guess : next_guesses(DimValues(dims), shapes.faults)) {
        guess = completed(std::move(guess));
        if (!tried.insert(guess).second) continue;
        if (trials-- == 0) return;
        Shapes found = infer_shapes(model_, guess);
        if (!is_further(found, shapes)) continue;
        dims = std::move(guess);
        shapes = std::move(found);
        better = true;
        if (!has_contradiction(shapes)) return;
      }
    }
  }

 private:
  static bool has_contradiction(const Shapes& shapes) {
    return std::ranges::any_of(shapes.faults,
                               [](const Fault& fault) { return fault.shapes.has_value(); });
  }

  /// One node may need several sizes mended, and then no shape is won until the last.
  static bool is_further(const Shapes& now, const Shapes& before) {
    return now.known != before.known ? now.known > before.known : stage_of(now) > stage_of(before);
  }

  static std::size_t stage_of(const Shapes& shapes) {
    const auto fault = std::ranges::find_if(
        shapes.faults, [](const Fault& each) { return each.shapes.has_value(); });
    return fault == shapes.faults.end() ? SIZE_MAX : fault->shapes->axis;
  }

  static std::optional<std::int64_t> evaluate(std::string_view text, const DimValues& dims) {
    graph::SymbolSet known;
    for (const auto& [name, size] : dims) known.insert(name);
    return SizeExpression(text, known).evaluate([&](std::string_view symbol) {
      const auto found = dims.find(symbol);
      return found == dims.end() ? std::nullopt : std::optional(found->second);
    });
  }

  graph::SizeRange allowed(std::string_view symbol) const {
    const bool is_ranged = plan_.heeds_exporter || given_.ranges.contains(symbol);
    return is_ranged ? range_of(model_, given_, symbol) : graph::SizeRange();
  }

  /// Brings a guess into the ranges. Where a sum falls outside its own, its parts give way.
  DimValues completed(DimValues dims) const {
    keep_in_range(dims);
    dims = with_derived(std::move(dims));
    for (const std::string& symbol :
         free_ | std::views::take(kMaxFreeSymbols) | std::views::reverse) {
      const std::int64_t gap = first_gap(dims);
      if (gap == 0) return dims;
      DimValues moved = dims;
      moved[symbol] =
          allowed(symbol).at_least(std::max<std::int64_t>(dims.at(symbol), 1 - gap) + gap);
      moved = with_derived(std::move(moved));
      if (std::abs(first_gap(moved)) < std::abs(gap)) dims = std::move(moved);
    }
    keep_in_range(dims);
    return dims;
  }

  void keep_in_range(DimValues& dims) const {
    for (const std::string& symbol : free_) dims[symbol] = allowed(symbol).at_least(dims[symbol]);
  }

  /// What the first size that is outside its range lacks, or 0. Given sizes do not count.
  std::int64_t first_gap(const DimValues& dims) const {
    for (const auto& [name, size] : dims) {
      const std::int64_t gap = allowed(name).at_least(size) - size;
      if (gap != 0 && (!settled_.contains(name) || given_.formulas.contains(name))) return gap;
    }
    return 0;
  }

  /// Works out what follows from the other sizes.
  DimValues with_derived(DimValues dims) const {
    lengthen_masks(dims);
    for (std::size_t round = 0; round < given_.formulas.size(); ++round) {
      for (const auto& [name, formula] : given_.formulas) {
        if (const auto size = evaluate(formula, dims)) dims[name] = *size;
      }
    }
    return dims;
  }

  /// A mask with a length of its own covers the cache and the new tokens. Few ops would show a
  /// contradiction if it did not.
  void lengthen_masks(DimValues& dims) const {
    const auto past = std::ranges::find(axes_, Kind::Past, &Axis::kind);
    const auto tokens = std::ranges::find_if(
        axes_, [](const Axis& axis) { return axis.kind == Kind::Length && !axis.of_mask; });
    if (past == axes_.end()) return;
    const auto size_of = [&](const Axis& axis) {
      return dims.contains(axis.name) ? dims.at(axis.name) : evaluate(axis.name, dims);
    };
    const auto cached = size_of(*past);
    const auto added = tokens == axes_.end() ? 1 : size_of(*tokens);
    for (const Axis& mask : axes_) {
      const auto shares_it = [&](const Axis& other) {
        return other.name == mask.name && !other.of_mask;
      };
      const auto is_free = [&](const std::string& symbol) {
        return std::ranges::contains(free_, symbol);
      };
      if (!mask.of_mask || !cached || !added || std::ranges::any_of(axes_, shares_it) ||
          !std::ranges::any_of(mask.symbols, is_free))
        continue;
      if (size_of(mask) != *cached + *added) dims[mask.name] = *cached + *added;
    }
  }

  /// The likeliest first.
  std::vector<DimValues> next_guesses(const DimValues& dims,
                                      const std::vector<Fault>& faults) const {
    std::vector<DimValues> guesses;
    const auto set = [&](std::span<const std::string> symbols, std::int64_t size) {
      DimValues& guess = guesses.emplace_back(dims);
      for (const std::string& symbol : symbols) guess[symbol] = size;
    };
    const Contradiction& first = *std::ranges::find_if(faults, [](const Fault& fault) {
                                    return fault.shapes.has_value();
                                  })->shapes;
    for (const std::string& symbol : free_ | std::views::reverse) {
      for (const std::size_t at : {0, 1}) {
        if (dims.at(symbol) == first.sizes.at(at)) set({&symbol, 1}, first.sizes.at(1 - at));
      }
    }

    std::vector<std::string> images;
    for (const Axis& axis : axes_) {
      if (axis.kind == Kind::Image && std::ranges::contains(free_, axis.name))
        images.push_back(axis.name);
    }
    for (const std::int64_t size : kUsualSizes) {
      if (!images.empty()) set(images, size);
    }
    for (const std::string& symbol : free_ | std::views::reverse) {
      for (const std::int64_t size : kUsualSizes) set({&symbol, 1}, size);
      for (const std::string& one : free_) {
        set({&symbol, 1}, dims.at(one));
        for (const std::string& other : free_) {
          if (one < other && one != symbol && other != symbol)
            set({&symbol, 1}, dims.at(one) + dims.at(other));
        }
      }
    }
    return guesses;
  }

  const graph::Model& model_;
  const graph::DimSettings& given_;
  SizePlan plan_;
  DimValues settled_;
  std::vector<Axis> axes_;
  std::vector<std::string> free_;
};

}  // namespace

graph::SizeRange range_of(const graph::Model& base, const graph::DimSettings& given,
                          std::string_view symbol) {
  for (const graph::SizeRanges* ranges : {&given.ranges, &base.size_ranges}) {
    if (const auto found = ranges->find(symbol); found != ranges->end()) return found->second;
  }
  return {};
}

std::vector<Axis> open_axes(const graph::Model& model) {
  const graph::SymbolSet known = port_symbols(model);
  std::vector<Axis> axes;
  for (const graph::Port& port : model.main().inputs) {
    const graph::Value& value = model.values[port.value];
    const auto shape = model.type_of(port).shape.value_or(std::vector<graph::Dim>());
    if (value.tensor != graph::kNone ||
        std::ranges::all_of(shape, [](const graph::Dim& dim) { return dim.size.has_value(); }))
      continue;
    const InputRole role = role_of(model, port);
    const bool is_image = shape.size() > 3 && !role.is_mask && !shape[shape.size() - 2].size &&
                          !shape.back().size && !role.is_cache;
    for (std::size_t at = 0; at < shape.size(); ++at) {
      Axis axis{dim_name(shape[at], value.name, at)};
      if (axis.name.empty()) continue;
      axis.symbols = axis.name == shape[at].symbol ? SizeExpression(axis.name, known).symbols()
                                                   : graph::SymbolSet{axis.name};
      axis.of_cache = role.is_cache;
      axis.of_mask = role.is_mask && at + 1 == shape.size() && at > 0;
      axis.kind = (at == 0 && shape.size() > 1) || axis.name.starts_with("batch") ? Kind::Batch
                  : role.is_cache && at + 2 == shape.size()                       ? Kind::Past
                  : is_image && at + 2 >= shape.size()                            ? Kind::Image
                                                                                  : Kind::Length;
      axes.push_back(std::move(axis));
    }
  }
  return axes;
}

Sized choose_sizes(Sides<const graph::Model*> models, const match::Matching* matching,
                   const graph::DimSettings& given, const SizePlan& plan, unsigned threads) {
  const auto aligned = [&](DimValues dims) {
    return matching == nullptr ? dims : match::align_dims(models, *matching, std::move(dims));
  };
  graph::DimSettings settings = given;
  if (matching != nullptr) settings.ranges = match::align_ranges(models, *matching, given.ranges);
  Sides<std::optional<Chooser>> choosers;
  Sides<DimValues> dims;
  const auto guess = [&](Side side, const DimValues& settled) {
    dims[side] = aligned(settled);
    if (models[side] != nullptr)
      dims[side] = choosers[side].emplace(*models[side], settings, plan, dims[side]).first_guess();
  };
  guess(Side::Base, given.sizes);
  guess(Side::Head, dims.base);

  Sized sized;
  for_each_side(threads, [&](Side side) {
    if (models[side] != nullptr) sized.shapes[side] = infer_shapes(*models[side], dims[side]);
  });
  const DimValues first = dims.base;
  if (choosers.base) choosers.base->improve(dims.base, sized.shapes.base);
  if (dims.base != first) {
    guess(Side::Head, dims.base);
    if (models.head != nullptr) sized.shapes.head = infer_shapes(*models.head, dims.head);
  }
  if (choosers.head) choosers.head->improve(dims.head, sized.shapes.head);
  for (const auto& [symbol, size] : dims.base) {
    if (!first.contains(symbol) || first.at(symbol) != size) sized.corrected.insert(symbol);
  }
  sized.dims = std::move(dims.head);
  return sized;
}

}  // namespace archdiff::infer
