# One image for MLflow, Prefect and the worker, so that all have the versions of the lock.
FROM python:3.11-slim

# grad-cam imports OpenCV, which needs the two libraries.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/hexalens
COPY requirements.lock ./
RUN pip install --no-cache-dir --no-deps --requirement requirements.lock
COPY pyproject.toml README.md dvc.yaml params.yaml .dvcignore .gitignore ./
COPY flows flows
COPY infra/buckets.py infra/
COPY src src
RUN pip install --no-cache-dir --no-deps . && install --directory --mode 1777 /state

ENV HOME=/state USER=hexalens
USER 1000:1000
WORKDIR /state
