#include "graph/dotted_name.h"

#include <algorithm>
#include <charconv>

#include "support/text.h"

namespace archdiff::graph {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMaxParts = 24;
constexpr std::size_t kNoPlace = std::string_view::npos;

}  // namespace

std::vector<std::string_view> DottedName::parts() const {
  return split(text_, '.');
}

std::string_view DottedName::leading(std::size_t count) const {
  std::size_t end = 0;
  for (std::size_t i = 0; i < count && end < text_.size(); ++i) end = text_.find('.', end + 1);
  return text_.substr(0, end);
}

std::string_view DottedName::parent() const {
  const std::size_t dot = text_.rfind('.');
  return text_.substr(0, dot == kNoPlace ? 0 : dot);
}

std::string_view DottedName::common(std::string_view other) const {
  const std::string_view shared(text_.begin(), std::ranges::mismatch(text_, other).in1);
  const auto ends_part = [&](std::string_view name) {
    return shared.size() == name.size() || name[shared.size()] == '.';
  };
  return ends_part(text_) && ends_part(other) ? shared : DottedName(shared).parent();
}

std::vector<std::string_view> DottedName::layers() const {
  std::vector<std::string_view> found;
  for (std::size_t start = 0, parts = 0; start < text_.size() && parts < kMaxParts; ++parts) {
    const std::size_t end = std::min(text_.find('.', start), text_.size());
    const std::string_view part = text_.substr(start, end - start);
    // Keras and Flax say "block_3" where PyTorch says "block.3". In a layer, "linear_1" is no
    // layer.
    const std::string_view number = part.substr(part.rfind('_') + 1);
    const bool is_inner_name = number.size() < part.size() && end == text_.size() && !found.empty();
    if (!number.empty() && number.find_first_not_of(kDigits) == kNoPlace && !is_inner_name) {
      found.push_back(text_.substr(0, end));
    }
    start = end + 1;
  }
  return found;
}

std::string_view DottedName::layer() const {
  const std::vector<std::string_view> all = layers();
  return all.empty() ? std::string_view() : all.front();
}

std::string DottedName::in_any_layer() const {
  std::string pattern;
  std::size_t done = 0;
  for (const std::string_view layer : layers()) {
    pattern.append(layer.substr(0, layer.find_last_not_of(kDigits) + 1).substr(done)).append("*");
    done = layer.size();
  }
  return pattern.append(text_.substr(done));
}

std::string DottedName::without_numbers() const {
  std::string masked;
  bool in_number = false;
  for (const char byte : text_) {
    const bool digit = byte >= '0' && byte <= '9';
    if (!digit || !in_number) masked += digit ? '*' : byte;
    in_number = digit;
  }
  return masked;
}

std::optional<NumberedPart> split_at_number(std::string_view part) {
  const std::size_t last = part.find_last_of(kDigits);
  if (last == kNoPlace) return std::nullopt;
  const std::size_t first = part.find_last_not_of(kDigits, last) + 1;
  if (last - first > 8 || (part[first] == '0' && last > first)) return std::nullopt;
  NumberedPart result{.before = part.substr(0, first), .after = part.substr(last + 1)};
  std::from_chars(&part[first], &part[last] + 1, result.number);
  return result;
}

}  // namespace archdiff::graph
