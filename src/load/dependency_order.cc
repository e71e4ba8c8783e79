#include "load/dependency_order.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "load/refusal.h"
#include "support/text.h"

namespace archdiff::load {
namespace {

constexpr std::size_t kLinksShown = 12;

struct Visit {
  std::uint32_t item = 0;
  std::uint32_t next_need = 0;
};

std::string spell_chain(std::span<const Visit> cycle,
                        const std::function<std::string(std::uint32_t)>& name) {
  std::string chain;
  for (const Visit& link : cycle.first(std::min(cycle.size(), kLinksShown))) {
    chain += shorten(name(link.item), 120) + " → ";
  }
  if (cycle.size() > kLinksShown) chain += fmt::format("({} more) → ", cycle.size() - kLinksShown);
  return chain + shorten(name(cycle.front().item), 120);
}

}  // namespace

// A depth-first search with its own stack, since a chain may be as long as the file.
std::vector<std::uint32_t> Dependencies::order(
    std::string_view where, const std::function<std::string(std::uint32_t)>& name) const {
  enum class State : std::uint8_t { New, Open, Done };
  std::vector<State> states(starts_.size());
  std::vector<Visit> path;
  std::vector<std::uint32_t> sorted;
  sorted.reserve(starts_.size());

  const auto open = [&](std::uint32_t item) {
    if (states[item] == State::Open) {
      const std::span cycle(std::ranges::find(path, item, &Visit::item), path.end());
      throw Refusal(fmt::format("has a cycle {}: {}", where, spell_chain(cycle, name)),
                    "Break the cycle: no runtime can run it.");
    }
    if (states[item] == State::Done) return;
    states[item] = State::Open;
    path.push_back({item, starts_[item]});
  };
  for (std::uint32_t root = 0; root < starts_.size(); ++root) {
    open(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      const std::size_t end =
          visit.item + 1 < starts_.size() ? starts_[visit.item + 1] : needs_.size();
      if (visit.next_need < end) {
        open(needs_[visit.next_need++]);
      } else {
        states[visit.item] = State::Done;
        sorted.push_back(visit.item);
        path.pop_back();
      }
    }
  }
  return sorted;
}

}  // namespace archdiff::load
