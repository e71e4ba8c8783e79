# Installs bin/archdiff with all that it needs but the C library, in a form that can be moved. The
# libraries get a folder of their own, so that in /usr/local they shadow none of the system's.
set(library_folder lib/archdiff)

install(CODE [[
  if(POLICY CMP0207) # normalize the libraries' paths
    cmake_policy(SET CMP0207 NEW)
  endif()]])
install(TARGETS archdiff RUNTIME_DEPENDENCY_SET libraries RUNTIME DESTINATION bin)

# --measure opens ONNX Runtime by name, so it is not among the binary's own dependencies.
find_package(onnxruntime CONFIG QUIET)
if(TARGET onnxruntime::onnxruntime)
  install(IMPORTED_RUNTIME_ARTIFACTS onnxruntime::onnxruntime RUNTIME_DEPENDENCY_SET libraries
    LIBRARY DESTINATION ${library_folder})
endif()

install(RUNTIME_DEPENDENCY_SET libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(anl|c|dl|m|pthread|resolv|rt|util)\\.so"
  LIBRARY DESTINATION ${library_folder})

# Not INSTALL_RPATH: conda's compiler puts its own folder ahead of that.
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/archdiff\"
                   NEW_RPATH \"\\$ORIGIN/../${library_folder}\")")

install(FILES LICENSE DESTINATION share/licenses/archdiff)
