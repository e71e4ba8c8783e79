# Only the headers: the library is loaded when a model is first run.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

archdiff_stage(runtime PUBLIC archdiff_infer PRIVATE archdiff_load ${CMAKE_DL_LIBS})
target_include_directories(archdiff_runtime SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
