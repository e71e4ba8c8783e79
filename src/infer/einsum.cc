#include "infer/einsum.h"

#include <string>

#include "support/text.h"

namespace archdiff::infer {
namespace {

// A letter's label is its code. The axes of an ellipsis end at kEnd, as they broadcast from the
// right.
constexpr std::size_t kLetters = 128;
constexpr std::size_t kEnd = kLetters + kMaxRank;
constexpr std::string_view kEllipsis = "...";
constexpr std::size_t kMaxEquation = 1000;

Einsum::Labels labels_of(std::string_view term, std::size_t ellipsis_axes) {
  Einsum::Labels labels;
  while (!term.empty()) {
    if (term.starts_with(kEllipsis)) {
      for (std::size_t label = kEnd - ellipsis_axes; label < kEnd; ++label) labels.push_back(label);
      term.remove_prefix(kEllipsis.size());
    } else {
      require(term.front() >= 'A' && term.front() <= 'z');
      labels.push_back(term.front());
      term.remove_prefix(1);
    }
  }
  return labels;
}

}  // namespace

Dims Einsum::dims_of(const Labels& labels) const {
  Dims dims;
  for (const std::size_t label : labels) dims.push_back(sizes[label]);
  return dims;
}

Einsum parse_einsum(const Call& call) {
  require(call.text("equation").size() <= kMaxEquation);
  std::string equation(call.text("equation"));
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string_view left = std::string_view(equation).substr(0, arrow);

  Einsum einsum{.sizes = Dims(kEnd, 1)};
  std::size_t widest = 0;
  for (const std::string_view term : split(left, ',')) {
    const Dims& dims = call.dims(einsum.operands.size());
    const std::size_t letters = labels_of(term, 0).size();
    require(letters <= dims.size());
    widest = std::max(widest, dims.size() - letters);
    const auto& labels = einsum.operands.emplace_back(labels_of(term, dims.size() - letters));
    require(labels.size() == dims.size());
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != 1) einsum.sizes[labels[axis]] = dims[axis];
    }
  }
  if (arrow != std::string::npos) {
    einsum.result = labels_of(equation.substr(arrow + 2), widest);
    return einsum;
  }
  einsum.result = labels_of(kEllipsis, widest);
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(left, letter) == 1) einsum.result.push_back(letter);
  }
  return einsum;
}

}  // namespace archdiff::infer
