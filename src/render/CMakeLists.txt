archdiff_stage(render PUBLIC archdiff_report)

# The HTML page carries its style and its script.
foreach(language css js)
  file(READ html/page.${language} page_${language})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.${language})
endforeach()
configure_file(html/assets.h.in "${PROJECT_BINARY_DIR}/generated/render/html/assets.h" @ONLY)
target_include_directories(archdiff_render SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
