import os
import signal

os.environ["MPLBACKEND"] = "agg"

# A shell's background jobs ignore Ctrl-C, and so would the fits that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
