archdiff_stage(findings PUBLIC archdiff_report)
