"""The back end that runs on the native core."""
