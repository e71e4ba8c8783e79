#include "runtime/engine.h"

#include <algorithm>
#include <stdexcept>

#include <dlfcn.h>
#include <fmt/format.h>
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include "graph/raw_layout.h"
#include "load/load.h"
#include "runtime/splice.h"

namespace archdiff::runtime {
namespace {

Ort::Value to_value(Array& array) {
  const auto type = static_cast<ONNXTensorElementDataType>(array.type);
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
    return;
  }
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  Array& array =
      result.emplace_back(static_cast<graph::DataType>(info.GetElementType()), info.GetShape());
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
  std::vector<std::string> wanted;
  std::vector<const char*> result_names;
  std::vector<Ort::Value> results;
  Feeds feeds;
  std::vector<const char*> input_names;
  std::vector<Ort::Value> inputs;
};

std::string Engine::start() {
  void* library = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr)
    throw std::runtime_error(fmt::format("ONNX Runtime is not installed: {}", dlerror()));
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    throw std::runtime_error(fmt::format("ONNX Runtime {} is too old: archdiff needs 1.{} or later",
                                         base->GetVersionString(), ORT_API_VERSION));
  }
  Ort::InitApi(api);
  return base->GetVersionString();
}

Engine::Engine(const std::filesystem::path& model, std::vector<std::string> results,
               bool inner_values)
    : state_(std::make_unique<State>()) {
  state_->environment.DisableTelemetryEvents();
  state_->wanted = std::move(results);
  for (const std::string& name : state_->wanted) state_->result_names.push_back(name.c_str());

  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.AddConfigEntry("session.model_external_initializers_file_folder_path",
                         std::filesystem::absolute(model).parent_path().c_str());
  std::string bytes = load::binary_form(model);
  if (inner_values) {
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
    std::string outputs;
    for (const std::string& name : state_->wanted)
      outputs += wire_field(kGraphOutput, wire_field(kValueName, name));
    bytes += wire_field(kModelGraph, outputs);
  }
  state_->session = Ort::Session(state_->environment, bytes.data(), bytes.size(), options);
}

Engine::~Engine() = default;

void Engine::feed(Feeds feeds) {
  state_->results.clear();
  state_->inputs.clear();
  state_->input_names.clear();
  state_->feeds = std::move(feeds);
  for (auto& [name, array] : state_->feeds) {
    state_->input_names.push_back(name.c_str());
    state_->inputs.push_back(to_value(array));
  }
}

void Engine::run() {
  state_->results.clear();
  state_->results = state_->session.Run(Ort::RunOptions(nullptr), state_->input_names.data(),
                                        state_->inputs.data(), state_->inputs.size(),
                                        state_->result_names.data(), state_->result_names.size());
}

Result Engine::result(std::size_t index) const {
  Result result;
  append_tensors(state_->results.at(index), result);
  return result;
}

}  // namespace archdiff::runtime
