archdiff_stage(diff PUBLIC archdiff_match)
