archdiff_stage(graph PUBLIC archdiff_support PRIVATE hwy::hwy)

# On x86-64 this leaves SSE2, AVX2 and AVX-512. The others would only take time to compile.
archdiff_apart(vector_loops.cc)
set_source_files_properties(vector_loops.cc PROPERTIES COMPILE_DEFINITIONS
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")

# Weights pass through these too, and GCC turns their loops into vector code only at -O3.
archdiff_apart(numbers.cc OPTIONS $<$<CONFIG:Release>:-O3>)
