# The archdiff binary.
