#include "compare/bound_examples.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.h"
#include "support/file.h"

namespace archdiff::compare {

namespace fs = std::filesystem;
using examples::Binding;

BoundExamples::BoundExamples(const FilePair& pair, Sides<const graph::Model*> models)
    : models_(models) {
  for (const Side side : kSides) {
    if (models[side] != nullptr) present_.push_back(models[side]);
  }
  for (const Offer& offer : pair.options->examples) add_offered(*offer.example);

  std::map<std::string, judge::Recorded> by_name;
  for (const Side side : kSides) {
    if (models[side] == nullptr) continue;
    for (const exports::OwnExample& file : pair.files[side]->examples)
      by_name[file.name][side] = read_own(pair, side, file);
  }
  for (const auto& [name, sides] : by_name) {
    if (sides.head != nullptr && !sides.head->outputs.empty()) recorded.push_back(sides);
    // Where head's is not for base, base's may be for both.
    for (const Binding* binding : {sides.head, sides.base}) {
      if (binding == nullptr || models.base == nullptr || misfit(*binding, *models.base)) continue;
      for_both.push_back(*binding);
      break;
    }
  }
}

void BoundExamples::add_offered(const examples::Example& example) {
  const Binding& binding = bindings_.emplace_back(examples::bind(example, present_));
  std::optional<std::string> reason;
  for (const graph::Model* model : present_) {
    reason = misfit(binding, *model);
    if (!reason) break;
  }
  misfits[&example] = {reason, binding.inputs.size()};
  if (reason) return;
  for_both.push_back(binding);
  if (!binding.outputs.empty() && models_.head != nullptr)
    recorded.push_back({models_.base == nullptr ? nullptr : &binding, &binding});
}

const Binding* BoundExamples::read_own(const FilePair& pair, Side side,
                                       const exports::OwnExample& file) {
  const std::string shown = file.path.filename();
  const std::vector<fs::path>& roots = pair.sides[side]->allowed_roots;
  try {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(file.path, ignored);
    if (!roots.empty() &&
        std::ranges::none_of(roots, [&](const fs::path& root) { return lies_under(real, root); }))
      throw Error(shown, "is a link that leads out of the export", "Write the file itself there.");
    examples::Example& example = own_.emplace_back(examples::read_example(file.path, shown));
    example.name = file.name;
    const Binding& binding = bindings_.emplace_back(examples::bind(example, present_));
    const std::optional<std::string> reason = misnamed(binding, *models_[side]);
    if (!reason) {
      files.push_back(file.path.lexically_normal());
      return &binding;
    }
    // With no port's name in it, it may be any data that ships with the model.
    const auto is_namesake = [&](const exports::OwnExample& other) {
      return other.name == file.name;
    };
    if (!binding.inputs.empty() || !binding.outputs.empty() || models_.base == nullptr ||
        (side == Side::Head && std::ranges::none_of(pair.files.base->examples, is_namesake)))
      throw Error(shown, "is no example of this model: " + *reason,
                  "Name its arrays after the ports.");
  } catch (const Error& error) {
    if (side == Side::Head) warnings.push_back(fmt::format("head: {}", error.what()));
  }
  return nullptr;
}

}  // namespace archdiff::compare
