"""`python -m kinlearn` is the `kinlearn` command."""

import sys

from kinlearn.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
