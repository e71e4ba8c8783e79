cmake_minimum_required(VERSION 3.25)
project(archdiff VERSION 0.1.0 DESCRIPTION "Code review for ONNX models" LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests" ON)
option(CMAKE_UNITY_BUILD "Compile each stage as one file, which is much quicker" ON)
option(ARCHDIFF_FUZZ "Build the libFuzzer targets (needs Clang)" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0) # so that a new file cannot bring two old names together
set(CMAKE_UNITY_BUILD_RELOCATABLE ON) # for ccache
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(httplib CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(miniz CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

include(cmake/Stage.cmake)

# In the order of the data flow: a stage includes only stages before it.
foreach(stage support graph precision load match infer diff metrics runtime examples trials results judge report findings
              notes targets sources render workspace forge config export compare publish cli)
  add_subdirectory(src/${stage})
endforeach()

include(cmake/Install.cmake)
add_subdirectory(scripts/targets)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
