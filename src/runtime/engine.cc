#include "runtime/engine.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>
#include <malloc.h>
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include "graph/raw_layout.h"
#include "support/process.h"

namespace archdiff::runtime {
namespace {

using graph::DataType;

constexpr std::uint32_t kOldestApi = 17;
constexpr std::size_t kOldestApiBytes =
    offsetof(OrtApi, SessionOptionsAppendExecutionProvider_VitisAI);

/// The runtime gives its types ONNX's numbers, but for the newest.
constexpr auto kRenumbered = std::to_array<std::pair<int, DataType>>({
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2, DataType::Uint2},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2, DataType::Int2},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2 + 1, DataType::Float8E8M0},
});

DataType type_of(const Ort::Value& tensor) {
  const int type = tensor.GetTensorTypeAndShapeInfo().GetElementType();
  const auto* found = std::ranges::find(kRenumbered, type, &std::pair<int, DataType>::first);
  return found == kRenumbered.end() ? static_cast<DataType>(type) : found->second;
}

/// It takes ONNX's number for every type, whichever it gives back.
Ort::Value to_value(Array& array) {
  const auto type = static_cast<ONNXTensorElementDataType>(array.type);
  if (array.type != DataType::String && !array.bytes.empty()) {
    return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU),
                                    array.bytes.data(), array.bytes.size(), array.dims.data(),
                                    array.dims.size(), type);
  }
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), array.dims.data(),
                                              array.dims.size(), type);
  std::size_t index = 0;
  for (const std::string_view text : graph::string_elements(array.bytes)) {
    value.FillStringTensorElement(std::string(text).c_str(), index++);
  }
  return value;
}

void append_tensors(Ort::Value value, Result& result) {
  if (value == nullptr || !value.HasValue() || value.IsSparseTensor()) return;
  if (!value.IsTensor()) {
    for (std::size_t i = 0; i < value.GetCount(); ++i) {
      append_tensors(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()),
                     result);
    }
    for (Array& array : result) array.in_container = true;
    return;
  }
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  Array& array = result.emplace_back(type_of(value), info.GetShape());
  if (array.type == DataType::String) {
    for (std::size_t i = 0; i < info.GetElementCount(); ++i) {
      graph::append_string_element(array.bytes, value.GetStringTensorElement(i));
    }
  } else if (const std::size_t bits = info.GetElementCount() * bit_width(array.type); bits > 0) {
    array.bytes.assign(static_cast<const char*>(value.GetTensorMutableRawData()), (bits + 7) / 8);
  }
}

std::string open_library(const std::string& path) {
  void* library =
      dlopen(path.empty() ? "libonnxruntime.so.1" : path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr)
    throw std::runtime_error(fmt::format("ONNX Runtime cannot be loaded: {}", dlerror()));
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  const OrtApi* api = base->GetApi(kOldestApi);
  if (api == nullptr) {
    throw std::runtime_error(fmt::format("ONNX Runtime {} is too old: archdiff needs 1.{} or later",
                                         base->GetVersionString(), kOldestApi));
  }
  // The C++ wrappers hide which release added a call. So a later one fails with every release.
  static OrtApi oldest{};
  std::memcpy(&oldest, api, kOldestApiBytes);
  Ort::InitApi(&oldest);
  return base->GetVersionString();
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): they are members of State, which a header names

/// Some kernels leave a part of a tensor unwritten, as GroupQueryAttention does at padded
/// positions. With memory that starts as zeros, every run gives the same answer.
struct ZeroingAllocator : OrtAllocator {
  explicit ZeroingAllocator(std::uint64_t limit_bytes) : OrtAllocator{}, limit(limit_bytes) {
    version = kOldestApi;
    Alloc = [](OrtAllocator* self, std::size_t size) {
      return static_cast<ZeroingAllocator*>(self)->allocate(size);
    };
    Free = [](OrtAllocator* self, void* tensor) {
      static_cast<ZeroingAllocator*>(self)->release(tensor);
    };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const ZeroingAllocator*>(self)->info;
    };
  }

  /// A tensor starts at the first aligned address past its block's own, which it keeps there.
  /// posix_memalign would double the time of a small model's run.
  void* allocate(std::size_t size) {
    constexpr std::size_t kAlignment = 64;
    std::size_t room = size + (2 * kAlignment);
    void* const block = size > limit - std::min(limit, used) ? nullptr : std::malloc(room);
    if (block == nullptr) throw std::bad_alloc();
    peak = std::max(peak, used += malloc_usable_size(block));
    void* tensor = static_cast<std::byte*>(block) + sizeof(void*);
    std::align(kAlignment, size, tensor, room);
    static_cast<void**>(tensor)[-1] = block;
    return std::memset(tensor, 0, size);
  }

  void release(void* tensor) {
    void* const block = tensor == nullptr ? nullptr : static_cast<void**>(tensor)[-1];
    used -= malloc_usable_size(block);
    std::free(block);
  }

  Ort::MemoryInfo info = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::uint64_t limit;
  std::uint64_t used = 0;
  std::uint64_t peak = 0;
};

/// Arrays, as the runtime takes them.
struct NamedTensors {
  explicit NamedTensors(NamedArrays named = {}) : arrays(std::move(named)) {
    for (auto& [name, array] : arrays) {
      names.push_back(name);
      values.push_back(to_value(array));
    }
  }

  NamedArrays arrays;
  std::vector<std::string> names;
  std::vector<Ort::Value> values;
};

// NOLINTEND(misc-use-internal-linkage)

struct Engine::State {
  ZeroingAllocator allocator;
  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL};
  NamedTensors weights{};
  Ort::Session session{nullptr};
  NamedTensors inputs{};
  std::vector<std::string> output_names;
  std::vector<Ort::Value> outputs;
};

Engine::Engine(const std::string& library, std::uint64_t memory_bytes)
    : version_(open_library(library)),
      state_(std::make_unique<State>(ZeroingAllocator(memory_bytes))) {
  state_->environment.DisableTelemetryEvents();
  Ort::ThrowOnError(Ort::GetApi().RegisterAllocator(state_->environment, &state_->allocator));
  // Locations count from the root. Older releases know no setting for that.
  std::filesystem::current_path("/");
}

Engine::~Engine() = default;

void Engine::unload() {
  state_->outputs.clear();
  state_->session = Ort::Session(nullptr);
  state_->weights = NamedTensors();
  state_->inputs = NamedTensors();
  state_->allocator.peak = 0;
}

void Engine::load(std::string_view model, std::vector<std::string> outputs, NamedArrays weights,
                  Mode mode) {
  state_->output_names = std::move(outputs);
  state_->weights = NamedTensors(std::move(weights));

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.AddConfigEntry("session.model_external_initializers_file_folder_path", "/");
  // It would also take out a Dropout that is in training mode.
  options.AddConfigEntry("optimization.disable_specified_optimizers", "EliminateDropout");
  if (mode != Mode::Timed) options.AddConfigEntry("session.use_env_allocators", "1");
  if (mode == Mode::AsWritten)
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).DisableMemPattern();
  if (!state_->weights.names.empty())
    options.AddExternalInitializers(state_->weights.names, state_->weights.values);
  state_->session = Ort::Session(state_->environment, model.data(), model.size(), options);
}

void Engine::feed(NamedArrays inputs) {
  state_->inputs = NamedTensors(std::move(inputs));
}

void Engine::run() {
  NamedTensors& inputs = state_->inputs;
  state_->outputs.clear();
  state_->outputs = state_->session.Run(
      Ort::RunOptions(nullptr), c_strings(inputs.names).data(), inputs.values.data(),
      inputs.values.size(), c_strings(state_->output_names).data(), state_->output_names.size());
}

std::vector<Result> Engine::take_results() {
  std::vector<Result> results;
  for (Ort::Value& output : std::exchange(state_->outputs, {}))
    append_tensors(std::move(output), results.emplace_back());
  return results;
}

std::uint64_t Engine::peak_bytes() const {
  return state_->allocator.peak;
}

}  // namespace archdiff::runtime
