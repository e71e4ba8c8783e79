add_executable(write_schema_table "${PROJECT_SOURCE_DIR}/cmake/write_schema_table.cc")
target_link_libraries(write_schema_table PRIVATE archdiff_options fmt::fmt ONNX::onnx protobuf::libprotobuf)
set_target_properties(write_schema_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(write_schema_table PRIVATE -O0) # it runs once
archdiff_protobuf_sources("${PROJECT_SOURCE_DIR}/cmake/write_schema_table.cc")
set(CMAKE_ADD_CUSTOM_COMMAND_DEPENDS_EXPLICIT_ONLY ON) # scripts/lint wants the table, and no stage
add_custom_command(OUTPUT schema_table.inc COMMAND write_schema_table schema_table.inc DEPENDS write_schema_table)

archdiff_stage(load PUBLIC archdiff_precision PRIVATE ONNX::onnx protobuf::libprotobuf)
target_sources(archdiff_load PRIVATE schema_table.inc)
target_include_directories(archdiff_load SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
archdiff_protobuf_sources(text_forms.cc)
archdiff_apart(text_forms.cc) # ONNX's parser cannot follow the macros of <sys/mman.h>
