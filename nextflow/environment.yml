# For the conda profile, from a checkout: pip installs the folder above this one.
name: behavgenome
channels:
  - conda-forge
  - bioconda
dependencies:
  - python=3.11
  - bedtools>=2.30
  - pip
  - pip:
      - --constraint ../.ci/constraints.txt
      - ..[video]
