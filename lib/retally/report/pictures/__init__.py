"""Pictures that only one paper needs, in a module for each."""
