# The operator's image. Set BASE to take Python from a mirror, or to pin it by digest.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY src src
RUN python -m venv /opt/nodeyard \
    && /opt/nodeyard/bin/pip install --no-cache-dir --constraint requirements.lock '.[operator]'

FROM ${BASE}
COPY --from=build /opt/nodeyard /opt/nodeyard
# Fewer malloc arenas keep a process with many threads small.
ENV PATH=/opt/nodeyard/bin:$PATH PYTHONUNBUFFERED=1 MALLOC_ARENA_MAX=2
USER 65532:65532
ENTRYPOINT ["nodeyard"]
CMD ["operator"]
