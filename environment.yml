# Run from the root of a clone: micromamba create -f environment.yml
name: retally
channels:
  - conda-forge
dependencies:
  # No upper bound: the solver picks a Python that the other packages are built for.
  - python>=3.11
  - dask>=2025.12
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas>=3.0.1
  - papermill
  - pip
  - pyarrow
  - scikit-learn>=1.9.1
  - scipy
  # pip adds retally itself, and whatever else pyproject.toml asks for, the tests' tools included.
  - pip:
      - --editable .[test]
