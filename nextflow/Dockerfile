# From the top of a checkout: docker build -f nextflow/Dockerfile -t behavgenome .
FROM python:3.11-slim-bookworm

# Nextflow measures tasks with ps. OpenCV needs the two libraries.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bedtools procps libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

# With --build-arg EXTRAS= the image has no torch, and cannot track video.
ARG EXTRAS=[video]
COPY . /source
RUN pip install --no-cache-dir -c /source/.ci/constraints.txt "/source$EXTRAS"

# Tasks run as the user who started them, who has no home here.
ENV HOME=/tmp
