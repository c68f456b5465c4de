"""Reading tables, preparing their columns, and the model file."""
