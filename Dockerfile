FROM python:3.15-slim AS build

# PyPI's torch for Linux brings several GB of CUDA, which nothing here uses.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /src
COPY constraints.txt .
RUN python -m venv /opt/wiperqc \
    && /opt/wiperqc/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" --no-deps torch==2.16.0
COPY pyproject.toml README.md ./
COPY wiperqc wiperqc
RUN /opt/wiperqc/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.15-slim

RUN useradd --create-home --uid 1000 wiperqc && install -d -o wiperqc /work
COPY --from=build /opt/wiperqc /opt/wiperqc
# librosa compiles into a cache, and `docker run --user` has no home for one.
ENV PATH=/opt/wiperqc/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib
USER 1000
WORKDIR /work
ENTRYPOINT ["wiperqc"]
CMD ["--help"]
