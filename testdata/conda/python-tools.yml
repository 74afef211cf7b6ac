# The oldest Python that the SDK supports, with what lints, builds and tests it. It has no framework.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10.22
  - flit-core=4.0.2
  - mypy=1.20.0
  - pip=26.2.1
  - pytest=9.1.1
  - python-build=1.6.1
  - ruff=0.16.9
