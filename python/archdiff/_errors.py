class Error(Exception):
    """archdiff could not do its job. The message says why, and what to do."""
