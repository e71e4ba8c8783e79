archdiff_stage(results NO_UNITY PUBLIC archdiff_runtime)
