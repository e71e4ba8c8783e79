file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
add_executable(archdiff ${sources})
target_link_libraries(archdiff PRIVATE archdiff_compare archdiff_publish archdiff_load CLI11::CLI11)
archdiff_reuse_headers(archdiff common_headers)

# Protobuf asks for 80 libraries that we never call. Ahead of the C++ library, they would be searched
# for each of its symbols at every start.
target_link_options(archdiff PRIVATE LINKER:--as-needed)

# CLI11 is slow to optimize, and runs once. ONNX Runtime must not pick up this file's copies of the
# standard library's functions.
archdiff_apart(options.cc OPTIONS -O0 -fvisibility-inlines-hidden)

target_compile_definitions(archdiff PRIVATE
  ARCHDIFF_VERSION="${PROJECT_VERSION}" ARCHDIFF_REPOSITORY="$ENV{ARCHDIFF_REPOSITORY}")
