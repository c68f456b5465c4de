"""The `kinlearn` command."""
