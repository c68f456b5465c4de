"""What a model remembers of its training columns, and the guards that compare a batch with that."""
