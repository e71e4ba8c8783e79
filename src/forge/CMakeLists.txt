archdiff_stage(forge PUBLIC archdiff_support)
