class SetupError(Exception):
    """The cluster, or a program that it needs, could not be had. The message names the cause."""
