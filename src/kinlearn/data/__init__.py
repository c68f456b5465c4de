"""Users' rows and targets: checking them, their dense, sparse and string forms, and scaling."""
