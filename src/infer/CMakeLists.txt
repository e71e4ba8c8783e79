archdiff_stage(infer PUBLIC archdiff_graph PRIVATE ONNX::onnx protobuf::libprotobuf)
archdiff_protobuf_sources(onnx_inference.cc)
