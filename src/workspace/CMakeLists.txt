archdiff_stage(workspace PUBLIC archdiff_support)

file(READ sitecustomize.py sitecustomize)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sitecustomize.py)
configure_file(sitecustomize.h.in "${PROJECT_BINARY_DIR}/generated/workspace/sitecustomize.h" @ONLY)
target_include_directories(archdiff_workspace SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
