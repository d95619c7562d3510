"""What the notebooks in `notebooks/your-data/` call to try a method on a user's own data."""

from retally.your_data.intake import DATA_PARAMETERS
from retally.your_data.study import Study

__all__ = ["DATA_PARAMETERS", "Study"]
