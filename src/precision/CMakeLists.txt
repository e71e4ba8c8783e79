archdiff_stage(precision PUBLIC archdiff_graph)

# Weights pass through these, and GCC turns their loops into vector code only at -O3.
archdiff_apart(converted_distance.cc dequantized.cc real_tensor.cc OPTIONS $<$<CONFIG:Release>:-O3>)
