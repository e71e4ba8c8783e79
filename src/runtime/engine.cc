#include "runtime/engine.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include "graph/raw_layout.h"
#include "support/process.h"

namespace archdiff::runtime {
namespace {

/// The runtime numbers its types as ONNX does, but for the newest.
constexpr auto kRenumbered = std::to_array<std::pair<graph::DataType, int>>({
    {graph::DataType::Uint2, ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2},
    {graph::DataType::Int2, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2},
    {graph::DataType::Float8E8M0, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2 + 1},
});

ONNXTensorElementDataType runtime_type(graph::DataType type) {
  const auto* found = std::ranges::find(kRenumbered, type, &std::pair<graph::DataType, int>::first);
  return static_cast<ONNXTensorElementDataType>(
      found == kRenumbered.end() ? std::to_underlying(type) : found->second);
}

graph::DataType onnx_type(int type) {
  const auto* found =
      std::ranges::find(kRenumbered, type, &std::pair<graph::DataType, int>::second);
  return found == kRenumbered.end() ? static_cast<graph::DataType>(type) : found->first;
}

Ort::Value to_value(Array& array) {
  const ONNXTensorElementDataType type = runtime_type(array.type);
  if (array.type != graph::DataType::String) {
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

void append_tensors(const Ort::Value& value, Result& result) {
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
  Array& array = result.emplace_back(onnx_type(info.GetElementType()), info.GetShape());
  if (array.type == graph::DataType::String) {
    for (std::size_t i = 0; i < info.GetElementCount(); ++i) {
      graph::append_string_element(array.bytes, value.GetStringTensorElement(i));
    }
  } else if (const std::size_t size = value.GetTensorSizeInBytes(); size > 0) {
    array.bytes.assign(static_cast<const char*>(value.GetTensorRawData()), size);
  }
}

}  // namespace

struct Engine::State {
  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL};
  Ort::Session session{nullptr};
  std::vector<std::string> output_names;
  std::vector<Ort::Value> outputs;
  std::vector<std::string> input_names;
  std::vector<Ort::Value> inputs;
};

std::string Engine::start(const std::string& path) {
  void* library =
      dlopen(path.empty() ? "libonnxruntime.so.1" : path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr)
    throw std::runtime_error(fmt::format("ONNX Runtime cannot be loaded: {}", dlerror()));
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    throw std::runtime_error(fmt::format("ONNX Runtime {} is too old: archdiff needs 1.{} or later",
                                         base->GetVersionString(), ORT_API_VERSION));
  }
  Ort::InitApi(api);
  return base->GetVersionString();
}

Engine::Engine(std::string_view model, std::vector<std::string> outputs, bool optimize)
    : state_(std::make_unique<State>()) {
  state_->environment.DisableTelemetryEvents();
  state_->output_names = std::move(outputs);

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.AddConfigEntry("session.model_external_initializers_file_folder_path", "/");
  // It would also take out a Dropout that is in training mode.
  options.AddConfigEntry("optimization.disable_specified_optimizers", "EliminateDropout");
  if (!optimize)
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).DisableCpuMemArena().DisableMemPattern();
  state_->session = Ort::Session(state_->environment, model.data(), model.size(), options);
}

Engine::~Engine() = default;

void Engine::feed(const std::map<std::string, Array*>& inputs) {
  state_->inputs.clear();
  state_->input_names.clear();
  for (const auto& [name, array] : inputs) {
    state_->input_names.push_back(name);
    state_->inputs.push_back(to_value(*array));
  }
}

void Engine::run() {
  state_->outputs.clear();
  state_->outputs = state_->session.Run(
      Ort::RunOptions(nullptr), c_strings(state_->input_names).data(), state_->inputs.data(),
      state_->inputs.size(), c_strings(state_->output_names).data(), state_->output_names.size());
}

std::vector<Result> Engine::take_results() {
  std::vector<Result> results;
  for (const Ort::Value& output : std::exchange(state_->outputs, {}))
    append_tensors(output, results.emplace_back());
  return results;
}

}  // namespace archdiff::runtime
