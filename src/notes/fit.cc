#include "notes/fit.h"

#include <algorithm>
#include <ranges>

#include "notes/checks.h"
#include "support/grouped.h"

namespace archdiff::notes {
namespace {

/// Optimum has two names for what an encoder hands to its decoder.
std::string link_name(const std::string& port) {
  return port == "last_hidden_state" ? "encoder_hidden_states" : port;
}

/// As far as both are known.
bool suits(const graph::Type& given, const graph::Type& taken) {
  const auto suits_dim = [](const graph::Dim& one, const graph::Dim& other) {
    return one.size < 0 || other.size < 0 || one.size == other.size;
  };
  if (given.element == graph::DataType::Undefined || taken.element == graph::DataType::Undefined)
    return true;
  return given.containers == taken.containers && given.element == taken.element &&
         (!given.shape || !taken.shape ||
          std::ranges::equal(*given.shape, *taken.shape, suits_dim));
}

struct End {
  const Interface* part = nullptr;
  const std::string* name = nullptr;
  const graph::Type* type = nullptr;
};

/// The outputs and the inputs that have one name.
struct Link {
  std::vector<End> givers;
  std::vector<End> takers;
};

std::map<std::string, Link> links_of(const Interfaces& parts) {
  std::map<std::string, Link> links;
  for (const Interface* part : parts) {
    for (const auto& [name, type] : part->outputs)
      links[link_name(name)].givers.push_back({part, &name, &type});
    for (const auto& [name, type] : part->inputs)
      links[link_name(name)].takers.push_back({part, &name, &type});
  }
  return links;
}

const End* end_in(const std::vector<End>& ends, const Interface& part) {
  const auto found =
      std::ranges::find_if(ends, [&](const End& end) { return end.part->name == part.name; });
  return found == ends.end() ? nullptr : &*found;
}

bool is_suited(const End& end, const std::vector<End>& others) {
  return std::ranges::any_of(others, [&](const End& other) {
    return other.part != end.part && suits(*end.type, *other.type);
  });
}

class FitChecker {
 public:
  explicit FitChecker(const Sides<Interfaces>& parts)
      : links_{links_of(parts.base), links_of(parts.head)} {
    for (const Interface* part : parts.head) in_head_[part->name] = part;
  }

  Notes notes() && {
    for (const auto& [name, link] : links_.base) {
      for (const End& giver : link.givers) {
        for (const End& taker : link.takers) {
          if (giver.part != taker.part && suits(*giver.type, *taker.type) &&
              in_head_.contains(giver.part->name) && in_head_.contains(taker.part->name))
            check(links_.head[name], giver, taker);
        }
      }
    }
    Notes notes;
    for (Misfit& misfit : std::move(misfits_).values()) {
      if (misfit.others.size() > 1) {
        misfit.others.erase(misfit.others.begin());
        misfit.text.words(". The same goes for ").append(names_phrase(std::move(misfit.others)));
      }
      notes.push_back({Gate::Misfit, std::move(misfit.text.words(". Change both together"))});
    }
    return notes;
  }

 private:
  struct Misfit {
    Phrase text;  // of the first port
    std::vector<std::string> others;
  };

  /// The ends are base's.
  void check(const Link& now, const End& gave, const End& took) {
    const End* giver = end_in(now.givers, *gave.part);
    const End* taker = end_in(now.takers, *took.part);
    Phrase text;
    if (giver != nullptr && taker != nullptr) {
      // A folder may hold each part in several precisions.
      if (is_suited(*giver, now.takers) && is_suited(*taker, now.givers)) return;
      text.code(gave.part->name).words(" gives ").code(*giver->name).words(" as ");
      text.code(to_string(*giver->type)).words(", but ").code(took.part->name).words(" takes ");
      text.code(to_string(*taker->type));
    } else if (taker != nullptr && !is_suited(*taker, now.givers)) {
      text.code(took.part->name).words(" still takes ").code(*taker->name).words(", which ");
      text.code(gave.part->name).words(" no longer gives");
    } else if (const std::string* input = giver == nullptr ? nullptr : new_input_for(*giver, took);
               input != nullptr && taker == nullptr) {
      text.code(gave.part->name).words(" still gives ").code(*giver->name).words(", but ");
      text.code(took.part->name).words(" now calls it ").code(*input);
    } else {
      return;
    }
    Misfit& misfit = misfits_[{gave.part->name, took.part->name}];
    if (misfit.text.empty()) misfit.text = std::move(text);
    misfit.others.push_back(*took.name);
  }

  /// One that would suit the output, and that no part gives.
  const std::string* new_input_for(const End& giver, const End& took) {
    const Interface& part = *in_head_.at(took.part->name);
    for (const std::string& name : part.needed) {
      if (!took.part->inputs.contains(name) && links_.head[link_name(name)].givers.empty() &&
          suits(*giver.type, part.inputs.at(name)))
        return &name;
    }
    return nullptr;
  }

  Sides<std::map<std::string, Link>> links_;
  std::map<std::string, const Interface*> in_head_;
  Grouped<std::pair<std::string, std::string>, Misfit> misfits_;
};

}  // namespace

Interface::Interface(std::string_view part, const graph::Model& model)
    : name(part), path(model.path.lexically_normal()) {
  for (const graph::Port& port : model.main().inputs) {
    const graph::Value& value = model.values[port.value];
    inputs.emplace(value.name, model.type_of(port));
    if (value.tensor == kNone) needed.emplace(value.name);
  }
  for (const graph::Port& port : model.main().outputs)
    outputs.emplace(model.values[port.value].name, model.type_of(port));
}

Notes notes_on_parts(const Sides<Interfaces>& parts) {
  return FitChecker(parts).notes();
}

}  // namespace archdiff::notes
