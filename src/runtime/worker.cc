#include "runtime/worker.h"

#include <algorithm>
#include <bit>
#include <ctime>

#include <fmt/format.h>

#include "runtime/protocol.h"
#include "runtime/refusal.h"

namespace archdiff::runtime {
namespace {

constexpr std::chrono::minutes kTimeToStart{1};

Environment environment_of_worker(Environment environment) {
  // The user's own opt-out cannot reach a process that has none of their variables.
  environment["ORT_DISABLE_TELEMETRY"] = "1";
  // Faulting in fresh pages for each large tensor would cost more than computing it.
  environment["GLIBC_TUNABLES"] =
      "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x40000000";
  return environment;
}

RunError error_for(const Isolated::Failure& failure, std::uint64_t memory_bytes) {
  using Kind = RunError::Kind;
  using enum Isolated::Failure::Kind;
  const auto& [kind, message] = failure;
  if (kind == OutOfMemory || message.contains("bad_alloc") ||
      message.contains("Failed to allocate memory"))
    return {Kind::OutOfMemory, fmt::format("the memory limit of {} MiB", memory_bytes >> 20U)};
  if (kind == Refused) return refusal(message);
  if (kind == OutOfTime) return {Kind::OutOfTime, "the time limit"};
  return {kind == Crashed ? Kind::Crashed : Kind::Interrupted, "ONNX Runtime " + message};
}

}  // namespace

Worker::Worker(const Host& host, std::uint64_t memory_bytes)
    : process_({host.program, kWorkerFlag}, environment_of_worker(host.environment),
               {kTimeToStart, memory_bytes}),
      memory_bytes_(memory_bytes) {
  try {
    version_ = ask(Writer(Request::Start).text(host.library.native()).number(memory_bytes).bytes);
  } catch (const RunError& error) {
    if (error.is_over_limit() || error.kind == RunError::Kind::Interrupted) throw;
    throw RunError(RunError::Kind::NoRuntime, error.what());
  }
}

std::string Worker::ask(const std::string& request, bool loads) {
  auto answer = process_.ask(request);
  if (answer) return *std::move(answer);
  is_alive_ = answer.error().kind == Isolated::Failure::Kind::Refused;
  RunError error = error_for(answer.error(), memory_bytes_);
  error.at_load = loads;
  throw std::move(error);
}

void Worker::load(const WrittenModel& model, Mode mode) {
  Writer request(Request::Load);
  request.number(std::to_underlying(mode)).text(model.bytes).number(model.outputs.size());
  for (const WrittenModel::Output& output : model.outputs) request.text(output.name);
  for (const auto& [name, shape, seeded] : model.seeded) {
    request.text(name).shape(shape).number(seeded.key);
    for (const double number : {seeded.middle, seeded.spread})
      request.number(std::bit_cast<std::uint64_t>(number));
  }
  ask(request.bytes, /*loads=*/true);
}

void Worker::unload() {
  ask(Writer(Request::Unload).bytes);
}

std::vector<Result> Worker::run(const std::map<std::string, const Array*>& inputs) {
  Writer request(Request::Run);
  for (const auto& [name, array] : inputs) request.text(name).array(*array);

  const std::string answer = ask(request.bytes);
  Reader reader{answer};
  peak_bytes_ = reader.number();
  std::vector<Result> results;
  while (!reader.rest.empty()) {
    Result& result = results.emplace_back();
    for (std::uint64_t count = reader.number(); count > 0; --count)
      result.push_back(reader.array());
  }
  return results;
}

std::chrono::duration<double> Worker::time(int core, std::uint64_t repeats) {
  const std::string answer = ask(Writer(Request::Time).number(core).number(repeats).bytes);
  const auto ticks = static_cast<double>(std::max<std::uint64_t>(Reader{answer}.number(), 1));
  return std::chrono::duration<double>(ticks / CLOCKS_PER_SEC / static_cast<double>(repeats));
}

}  // namespace archdiff::runtime
