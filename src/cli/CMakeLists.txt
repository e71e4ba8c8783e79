file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
add_executable(archdiff ${sources})
target_link_libraries(archdiff PRIVATE archdiff_compare archdiff_publish archdiff_load CLI11::CLI11)

# Protobuf asks for 80 libraries that we never call. Ahead of the C++ library, they would be searched
# for each of its symbols at every start.
target_link_options(archdiff PRIVATE LINKER:--as-needed)

# CLI11 is slow to optimize, and runs once.
set_source_files_properties(options.cc PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS ARCHDIFF_VERSION="${PROJECT_VERSION}")

set_source_files_properties(init.cc PROPERTIES COMPILE_DEFINITIONS
  "ARCHDIFF_VERSION=\"${PROJECT_VERSION}\";ARCHDIFF_REPOSITORY=\"$ENV{ARCHDIFF_REPOSITORY}\"")
