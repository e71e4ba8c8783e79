#include "runtime/worker.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "runtime/protocol.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using Kind = RunError::Kind;

constexpr std::size_t kMaxMessageBytes = 1'500;

/// How the runtime says that it is older than a model, or lacks a kernel.
constexpr auto kLacks = std::to_array<std::string_view>(
    {"Unsupported model IR version", "Current official support for domain",
     "is not a registered function/op", "No Op registered for",
     "Could not find an implementation for", "Failed to find kernel for"});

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

RunError refusal(std::string message, bool names_library) {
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

  // Whoever names a runtime says that it is the one that has to run the model.
  const bool lacks = !names_library && std::ranges::any_of(kLacks, [&](std::string_view words) {
    return message.contains(words);
  });
  RunError error(lacks ? Kind::Unsupported : Kind::Refused,
                 shorten(trim(message), kMaxMessageBytes));
  error.node = std::move(node);
  return error;
}

}  // namespace

Worker::Worker(const Host& host, const Settings& settings, int core)
    : names_library_(!host.library.empty()) {
  if (!host.refusal.empty()) throw RunError(Kind::NoRuntime, host.refusal);
  process_.emplace(std::vector<std::string>{host.program, kWorkerFlag}, host.environment,
                   Isolated::Limits{settings.timeout, settings.memory_bytes});
  try {
    version_ = ask(Writer(Request::Start).number(core).text(host.library.native()).bytes);
  } catch (const RunError& error) {
    throw RunError(Kind::NoRuntime, error.what());
  }
}

std::string Worker::ask(const std::string& request, bool loads) {
  auto answer = process_->ask(request);
  if (answer) return *std::move(answer);

  using Failure = Isolated::Failure::Kind;
  const auto& [kind, message] = answer.error();
  RunError error = message.contains("bad_alloc") || message.contains("Failed to allocate memory")
                       ? RunError(Kind::OverLimit, "ONNX Runtime passed the memory limit")
                   : kind == Failure::Refused
                       ? refusal(message, names_library_)
                       : RunError(kind == Failure::Crashed ? Kind::Crashed : Kind::OverLimit,
                                  "ONNX Runtime " + message);
  error.at_load = loads;
  throw std::move(error);
}

void Worker::load(Side side, std::string_view model, std::span<const std::string> outputs,
                  bool optimize) {
  Writer request(Request::Load);
  request.number(std::to_underlying(side)).number(optimize ? 1 : 0).text(model);
  for (const std::string& name : outputs) request.text(name);
  ask(request.bytes, /*loads=*/true);
}

void Worker::store(std::uint64_t key, const Array& array) {
  ask(Writer(Request::Store).number(key).array(array).bytes);
}

void Worker::forget() {
  ask(Writer(Request::Forget).bytes);
}

std::vector<Result> Worker::run(Side side, const std::map<std::string, const Array*>& inputs,
                                const std::map<std::string, std::uint64_t>& stored) {
  Writer request(Request::Run);
  request.number(std::to_underlying(side)).number(stored.size());
  for (const auto& [name, key] : stored) request.text(name).number(key);
  for (const auto& [name, array] : inputs) request.text(name).array(*array);

  const std::string answer = ask(request.bytes);
  std::vector<Result> results;
  for (Reader reader{answer}; !reader.rest.empty();) {
    Result& result = results.emplace_back();
    for (std::uint64_t count = reader.number(); count > 0; --count)
      result.push_back(reader.array());
  }
  return results;
}

std::chrono::duration<double> Worker::time(Side side, std::uint64_t repeats) {
  const std::string answer =
      ask(Writer(Request::Time).number(std::to_underlying(side)).number(repeats).bytes);
  const auto ticks = static_cast<double>(std::max<std::uint64_t>(Reader{answer}.number(), 1));
  return std::chrono::duration<double>(ticks / CLOCKS_PER_SEC / static_cast<double>(repeats));
}

}  // namespace archdiff::runtime
