# Everything that builds, tests and lints archdiff. scripts/build installs it.
name: archdiff
channels:
  - conda-forge
dependencies:
  # Libraries
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - fmt=12.1.0
  - libhwy=1.4.0
  - libonnx=1.22.0
  - libprotobuf=7.35.1
  - miniz=3.1.1
  - nlohmann_json=3.12.0
  - onnxruntime-cpp=1.24.2=*cpu*
  - openssl=3.6.5
  - spdlog=1.17.0
  - utfcpp=4.09
  - xxhash=0.8.3
  - yaml-cpp=0.8.0
  - zlib=1.3.2 # keeps CMake from finding the system's headers
  # Build
  - ccache=4.14
  - cmake=4.4.4
  - gxx_linux-64=14.4.0
  - hatchling=1.32.4
  - ninja=1.13.2
  - sysroot_linux-64=2.28
  # Tests
  - cmarkgfm=2024.11.20
  - git-lfs=3.7.1
  - gmock=1.17.0
  - gtest=1.17.0
  - jsonschema=4.26.0
  - onnx=1.22.0
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python=3.11
  # Linters; clang also builds the fuzzers
  - actionlint=1.7.12
  - clang-22=22.1.5
  - clang-tools=22.1.0
  - mypy=2.3.0
  - ruff=0.16.9
  - shellcheck=0.11.0
