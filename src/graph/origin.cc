#include "graph/origin.h"

#include <algorithm>
#include <optional>

#include "support/text.h"

namespace archdiff::graph {
namespace {

/// From `File "/app/model.py", line 44, in forward`.
std::optional<Frame> frame_in(std::string_view line) {
  constexpr std::string_view kOpen = "File \"";
  constexpr std::string_view kClose = "\", line ";
  const std::size_t close = line.rfind(kClose);
  if (!line.starts_with(kOpen) || close == std::string_view::npos || close < kOpen.size())
    return std::nullopt;
  const std::string_view rest = line.substr(close + kClose.size());
  const std::int64_t number = parse_integer(rest.substr(0, rest.find(','))).value_or(0);
  if (number < 1 || number > INT32_MAX) return std::nullopt;

  Frame frame{std::string(line.substr(kOpen.size(), close - kOpen.size())),
              static_cast<std::uint32_t>(number)};
  std::ranges::replace(frame.file, '\\', '/');
  return frame;
}

}  // namespace

std::vector<Frame> Origin::frames() const {
  std::vector<Frame> found;
  for (const std::string_view line : split(stack_trace, '\n')) {
    if (auto frame = frame_in(trim(line))) {
      found.push_back(*std::move(frame));
    } else if (!found.empty() && found.back().code.empty()) {
      found.back().code = trim(line);
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<std::string_view> Origin::classes() const {
  std::vector<std::string_view> names = names_in_list(class_hierarchy);
  // PyTorch ends the list with the op, as in "aten.add.Tensor" or "<built-in function getitem>".
  if (!names.empty() && (names.back().contains('.') || names.back().contains('<')))
    names.pop_back();
  std::ranges::reverse(names);
  return names;
}

std::vector<std::string_view> names_in_list(std::string_view list) {
  std::vector<std::string_view> names;
  const std::vector<std::string_view> parts = split(list, '\'');
  for (std::size_t i = 1; i + 1 < parts.size(); i += 2) names.push_back(parts[i]);
  return names;
}

}  // namespace archdiff::graph
