#include "runtime/worker.h"

#include <algorithm>
#include <ctime>

#include "runtime/protocol.h"
#include "runtime/refusal.h"

namespace archdiff::runtime {

using Kind = RunError::Kind;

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
  constexpr std::size_t kBatchBytes = std::size_t{1} << 20U;
  Writer request(Request::Store);
  if (!stores_.empty()) request.bytes = std::move(stores_);
  stores_ = std::move(request.number(key).array(array).bytes);
  if (stores_.size() >= kBatchBytes) send_stores();
}

void Worker::send_stores() {
  if (!stores_.empty()) ask(std::exchange(stores_, {}));
}

void Worker::forget() {
  stores_.clear();
  ask(Writer(Request::Forget).bytes);
}

std::vector<Result> Worker::run(Side side, const std::map<std::string, const Array*>& inputs,
                                const std::map<std::string, std::uint64_t>& stored) {
  send_stores();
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
