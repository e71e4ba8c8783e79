# archdiff reviews its own example models.
files: examples/after
