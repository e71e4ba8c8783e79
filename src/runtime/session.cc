#include "runtime/session.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include <sched.h>

#include "graph/raw_layout.h"
#include "runtime/engine.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using Kind = Isolated::Failure::Kind;

constexpr std::size_t kMaxMessageBytes = 600;

enum class Request : std::uint8_t { Start, Load, Run, Fetch, Time };

struct Writer {
  std::string bytes;

  Writer() = default;
  explicit Writer(Request request) { number(static_cast<std::uint64_t>(request)); }

  Writer& number(std::uint64_t value) {
    graph::append_little_endian(bytes, value, 8);
    return *this;
  }
  Writer& text(std::string_view value) {
    graph::append_string_element(bytes, value);
    return *this;
  }
  Writer& array(const Array& value) {
    number(static_cast<std::uint64_t>(value.type)).number(value.dims.size());
    for (const std::int64_t size : value.dims) number(size);
    return text(value.bytes);
  }
};

struct Reader {
  std::string_view rest;

  std::string_view take(std::uint64_t size) {
    if (size > rest.size()) throw SessionError("gave a broken answer", Kind::Crashed);
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  std::uint64_t number() { return graph::bits_at(take(8), 0, 64); }
  std::string text() { return std::string(take(number())); }
  Array array() {
    Array value{.type = static_cast<graph::DataType>(number())};
    for (std::uint64_t rank = number(); rank > 0; --rank)
      value.dims.push_back(static_cast<std::int64_t>(number()));
    value.bytes = text();
    return value;
  }
};

/// The child's end of a session.
class Server {
 public:
  Server(const graph::Model& model, int core, const std::vector<graph::ValueId>& inner_values)
      : path_(model.path), core_(core), inner_values_(!inner_values.empty()) {
    for (const graph::ValueId value : inner_values) results_.push_back(model.values[value].name);
    if (inner_values_) return;
    for (const graph::Port& port : model.main().outputs)
      results_.push_back(model.values[port.value].name);
  }

  std::string operator()(std::string_view bytes) {
    Reader request{bytes};
    Writer reply;
    switch (static_cast<Request>(request.number())) {
      case Request::Start: return start();
      case Request::Load: engine_ = std::make_shared<Engine>(path_, results_, inner_values_); break;
      case Request::Run: run(request); break;
      case Request::Fetch:
        for (const Array& array : engine_->result(request.number())) reply.array(array);
        break;
      case Request::Time: reply.number(clock_ticks_for(request.number())); break;
    }
    return std::move(reply.bytes);
  }

 private:
  std::string start() const {
    if (core_ >= 0) {
      cpu_set_t cores{};
      CPU_SET(core_, &cores);
      sched_setaffinity(0, sizeof cores, &cores);
    }
    return Engine::start();
  }

  void run(Reader& request) {
    Feeds feeds;
    while (!request.rest.empty()) {
      std::string name = request.text();
      feeds.emplace(std::move(name), request.array());
    }
    engine_->feed(std::move(feeds));
    engine_->run();
  }

  /// Processor time leaves out the time that other programs took from us.
  std::uint64_t clock_ticks_for(std::uint64_t repeats) {
    const std::clock_t start = std::clock();
    for (; repeats > 0; --repeats) engine_->run();
    return std::clock() - start;
  }

  std::filesystem::path path_;
  int core_;
  bool inner_values_;
  std::vector<std::string> results_;
  std::shared_ptr<Engine> engine_;
};

/// Drops each "/source/file.cc:12 void function(int) " that the runtime puts before its words.
void drop_source_locations(std::string& message) {
  for (const std::string_view extension : {".cc:", ".h:"}) {
    for (std::size_t at = 0; (at = message.find(extension, at)) != std::string::npos;) {
      const std::size_t start = message.rfind(' ', at) + 1;
      const std::size_t end = message.find(") ", at);
      if (message[start] != '/' || end == std::string::npos) break;
      message.erase(start, end + 2 - start);
      at = start;
    }
  }
}

}  // namespace

Session::Session(const graph::Model& model, const Settings& settings, int core,
                 const std::vector<graph::ValueId>& inner_values)
    : folder_(std::filesystem::absolute(model.path).parent_path() / ""),
      process_(Server(model, core, inner_values), {settings.timeout, settings.memory_bytes}) {}

std::string Session::ask(const std::string& request) {
  auto answer = process_.ask(request);
  if (answer) return *std::move(answer);
  auto [kind, message] = std::move(answer).error();
  if (message.contains("bad_alloc") || message.contains("Failed to allocate memory")) {
    throw SessionError("ONNX Runtime passed the memory limit", Kind::OverLimit);
  }
  if (kind != Kind::Refused) throw SessionError("ONNX Runtime " + message, kind);

  // A failure inside subgraphs comes wrapped once for each, and the innermost says the most.
  constexpr std::string_view kWrapper = "Non-zero status code returned while running ";
  if (const std::size_t last = message.rfind(kWrapper); last != std::string::npos) {
    message.erase(0, last + kWrapper.size());
  }
  message = shorten(message, 10 * kMaxMessageBytes);
  drop_source_locations(message);
  // The folder may be a temporary one, and equal input is to give equal output.
  for (std::size_t at = 0;
       folder_.size() > 1 && (at = message.find(folder_, at)) != std::string::npos;) {
    message.erase(at, folder_.size());
  }
  std::ranges::replace(message, '\n', ' ');
  throw SessionError(shorten(trim(message), kMaxMessageBytes), kind);
}

std::string Session::start() {
  return ask(Writer(Request::Start).bytes);
}

void Session::load() {
  ask(Writer(Request::Load).bytes);
}

void Session::run(const Feeds& feeds) {
  Writer request(Request::Run);
  for (const auto& [name, array] : feeds) request.text(name).array(array);
  ask(request.bytes);
}

Result Session::result(std::size_t index) {
  const std::string answer = ask(Writer(Request::Fetch).number(index).bytes);
  Result result;
  for (Reader reader{answer}; !reader.rest.empty();) result.push_back(reader.array());
  return result;
}

std::chrono::duration<double> Session::time(std::uint64_t repeats) {
  const std::string answer = ask(Writer(Request::Time).number(repeats).bytes);
  const auto ticks = static_cast<double>(std::max<std::uint64_t>(Reader{answer}.number(), 1));
  return std::chrono::duration<double>(ticks / CLOCKS_PER_SEC / static_cast<double>(repeats));
}

}  // namespace archdiff::runtime
