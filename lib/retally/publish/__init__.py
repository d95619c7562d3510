"""Run the notebooks, and turn the results into pages that can be checked and cited."""
