find_package(GTest CONFIG REQUIRED)

# Each folder here tests one stage, and becomes the program <folder>_test.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)

# Tests spend their time compiling, not running.
add_compile_options(-O0)
archdiff_precompile(test_headers <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)

# archdiff_test(NAME lib...)
function(archdiff_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}/tests/unit")
  archdiff_reuse_headers(${name}_test test_headers)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
