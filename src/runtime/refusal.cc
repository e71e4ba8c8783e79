#include "runtime/refusal.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace archdiff::runtime {
namespace {

constexpr std::size_t kMaxMessageBytes = 1'500;

/// How the runtime says that it is older than a model, or lacks a kernel or a type. "No Op
/// registered" is not among them: it knows that opset, and the op is not in it.
constexpr auto kLacks = std::to_array<std::string_view>(
    {"Unsupported model IR version", "Current official support for domain",
     "is not a registered function/op", "Could not find an implementation for",
     "Failed to find kernel for", "is not currently registered or supported",
     "Invalid tensor data type", "nsupported data type", "nsupported type", "nsupported input type",
     "nsupported tensor type"});

/// Drops each "/source/file.cc:12 void function(int) const [with T = int] " before the runtime's
/// words.
void drop_source_locations(std::string& message) {
  for (const std::string_view extension : {".cc:", ".h:"}) {
    for (std::size_t at = 0; (at = message.find(extension, at)) != std::string::npos;) {
      const std::size_t start = message.rfind(' ', at) + 1;
      std::size_t end = message.find(' ', at);
      if (end == std::string::npos) break;
      // A path is followed by a signature, and a bare file name by a function's name.
      end = message.find(message[start] == '/' ? ") " : " ", end + 1);
      if (end == std::string::npos) break;
      end = message.find(' ', end) + 1;
      if (std::string_view(message).substr(end).starts_with("const ")) end += 6;
      if (std::string_view(message).substr(end).starts_with("[with "))
        end = std::min(message.find("] ", end), message.size() - 2) + 2;
      message.erase(start, end - start);
      at = start;
    }
  }
}

/// What stands between `open` and `close`, if anything does.
std::string between(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return std::string(text.substr(0, text.find(close)));
}

/// The runtime's own ops gain operands and attributes without a new version.
bool is_of_a_newer_op(std::string_view message) {
  if (!message.contains(R"("com.microsoft")")) return false;
  const auto given = parse_integer(between(message, "put size ", " not in range"));
  const auto most = parse_integer(between(message, "max=", "]"));
  return (given && most && *given > *most) || message.contains("Unrecognized attribute");
}

/// Drops what only leads up to the cause: all the operands of a node, or a condition in C++.
void drop_preambles(std::string& message) {
  for (const std::string_view end : {") , Error ", " was false. "}) {
    const std::size_t at = message.find(end);
    if (at != std::string::npos && !trim(std::string_view(message).substr(at + end.size())).empty())
      message.erase(0, at + end.size());
  }
}

}  // namespace

RunError refusal(std::string message) {
  message = shorten(message, 10 * kMaxMessageBytes);
  std::ranges::replace(message, '\n', ' ');
  std::string node;
  for (const auto& [open, close] : {std::pair("node. Name:'", "' Status"),
                                    {"Node (", ") Op ("},
                                    {"In Node, (\"", "\","},
                                    {"in node (", ")"},
                                    {"of node (", ")"},
                                    {"node with name '", "'"}}) {
    if (node.empty()) node = between(message, open, close);
  }

  // A failure inside subgraphs comes wrapped once for each, and the innermost says the most.
  constexpr std::string_view kWrapper = "Status Message: ";
  if (const std::size_t last = message.rfind(kWrapper); last != std::string::npos)
    message.erase(0, last + kWrapper.size());
  drop_source_locations(message);
  if (const std::size_t gist = message.find("Current official"); gist != std::string::npos)
    message.erase(0, gist);

  const auto says = [&](std::string_view words) { return message.contains(words); };
  const bool lacks = std::ranges::any_of(kLacks, says) || is_of_a_newer_op(message);
  drop_preambles(message);
  RunError error(lacks ? RunError::Kind::Unsupported : RunError::Kind::Refused,
                 shorten(trim(message), kMaxMessageBytes));
  error.node = std::move(node);
  return error;
}

}  // namespace archdiff::runtime
