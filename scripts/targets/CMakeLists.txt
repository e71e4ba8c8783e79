# For scripts/make-targets.
add_executable(list_kernels EXCLUDE_FROM_ALL list_kernels.cc)
target_include_directories(list_kernels SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
target_link_libraries(list_kernels PRIVATE archdiff_options nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(list_kernels PROPERTIES ENABLE_EXPORTS ON) # the runtime gets its operator new

add_library(cuda_stand_in STATIC EXCLUDE_FROM_ALL cuda_stand_in.cc)
target_link_libraries(cuda_stand_in PRIVATE archdiff_options)
set_target_properties(cuda_stand_in PROPERTIES
  POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
