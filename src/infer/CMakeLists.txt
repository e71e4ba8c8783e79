archdiff_stage(infer PUBLIC archdiff_match PRIVATE ONNX::onnx protobuf::libprotobuf)
archdiff_protobuf_sources(onnx_inference.cc)
