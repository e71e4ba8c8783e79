archdiff_stage(load PUBLIC archdiff_graph PRIVATE ONNX::onnx protobuf::libprotobuf)
