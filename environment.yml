# Run from the root of a clone: micromamba create -f environment.yml
name: retally
channels:
  - conda-forge
dependencies:
  # No upper bound: the solver takes the newest Python that the other packages are built for.
  - python>=3.11
  - dask
  - jupyterlab
  - matplotlib-base
  - nbval
  - numba
  - numpy
  - pandas>=3.0
  - papermill
  - pip
  - pyarrow
  - pytest
  - scikit-learn>=1.8
  - scipy
  - seaborn
  # pip adds retally itself, and whatever else pyproject.toml asks for.
  - pip:
      - --editable .
