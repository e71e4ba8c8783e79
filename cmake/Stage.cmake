# What every target of the project compiles with.
add_library(archdiff_options INTERFACE)
target_include_directories(archdiff_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(archdiff_options INTERFACE
  -ffp-contract=off # a * b + c rounds twice on every processor
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers) # designated initializers leave the defaults out on purpose

# archdiff_stage(NAME [PUBLIC lib...] [PRIVATE lib...])
# Makes the library archdiff_NAME from the sources in the current folder.
function(archdiff_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(archdiff_${name} STATIC ${sources})
  target_link_libraries(archdiff_${name} PUBLIC archdiff_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(ARCHDIFF_PRECOMPILE)
    target_precompile_headers(archdiff_${name} PRIVATE
      <algorithm> <chrono> <filesystem> <functional> <map> <ranges> <set> <unordered_map> <fmt/format.h>)
  endif()
endfunction()

# archdiff_protobuf_sources(file...)
# Under ThreadSanitizer protobuf's messages get another layout than libonnx was built with, so the
# files that see them are left uninstrumented.
function(archdiff_protobuf_sources)
  if(CMAKE_BUILD_TYPE STREQUAL "Tsan")
    set_source_files_properties(${ARGN} PROPERTIES
      COMPILE_OPTIONS -fno-sanitize=thread SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()
