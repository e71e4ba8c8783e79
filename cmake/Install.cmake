# Installs the binary.
