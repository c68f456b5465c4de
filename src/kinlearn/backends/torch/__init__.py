"""The PyTorch back end, which is imported only when a `device` asks for it."""
