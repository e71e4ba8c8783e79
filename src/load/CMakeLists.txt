add_executable(write_schema_table "${PROJECT_SOURCE_DIR}/cmake/write_schema_table.cc")
target_link_libraries(write_schema_table PRIVATE archdiff_options fmt::fmt ONNX::onnx protobuf::libprotobuf)
set_target_properties(write_schema_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
# It only runs libonnx's code, which no sanitizer sees all of.
target_compile_options(write_schema_table PRIVATE -fno-sanitize=all)
target_link_options(write_schema_table PRIVATE -fno-sanitize=all)
add_custom_command(OUTPUT schema_table.inc COMMAND write_schema_table schema_table.inc DEPENDS write_schema_table)

archdiff_stage(load PUBLIC archdiff_graph PRIVATE ONNX::onnx protobuf::libprotobuf)
target_sources(archdiff_load PRIVATE schema_table.inc)
target_include_directories(archdiff_load SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
