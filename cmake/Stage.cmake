# What every target of the project compiles with.
add_library(archdiff_options INTERFACE)
target_include_directories(archdiff_options INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(archdiff_options INTERFACE
  -ffp-contract=off # a * b + c rounds twice on every processor
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers) # designated initializers leave the defaults out on purpose

# archdiff_precompile(NAME header...)
# Makes the target NAME, which holds these headers precompiled for the targets that reuse it.
function(archdiff_precompile name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  target_link_libraries(${name} PRIVATE archdiff_options fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/common_headers.h" ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

# archdiff_reuse_headers(TARGET NAME)
function(archdiff_reuse_headers target name)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS) # else CMake warns of each target
    target_precompile_headers(${target} REUSE_FROM ${name})
  endif()
endfunction()

archdiff_precompile(common_headers)

# archdiff_stage(NAME [PUBLIC lib...] [PRIVATE lib...])
# Makes the library archdiff_NAME from the sources in the current folder. They are compiled as one
# file.
function(archdiff_stage name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(archdiff_${name} STATIC ${sources})
  target_link_libraries(archdiff_${name} PUBLIC archdiff_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  archdiff_reuse_headers(archdiff_${name} common_headers)
endfunction()

# archdiff_apart(file... [OPTIONS option...])
# Compiles these files by themselves and without the precompiled headers, which fit no other options.
function(archdiff_apart)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "OPTIONS")
  set_source_files_properties(${arg_UNPARSED_ARGUMENTS} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  set_property(SOURCE ${arg_UNPARSED_ARGUMENTS} APPEND PROPERTY COMPILE_OPTIONS ${arg_OPTIONS})
endfunction()

# archdiff_protobuf_sources(file...)
# Under ThreadSanitizer protobuf's messages get another layout than libonnx was built with, so the
# files that see them are left uninstrumented.
function(archdiff_protobuf_sources)
  if(CMAKE_BUILD_TYPE STREQUAL "Tsan")
    archdiff_apart(${ARGN} OPTIONS -fno-sanitize=thread)
  endif()
endfunction()
