# From the repository's root: docker build -f deploy/Dockerfile -t phonograde .
# pynini has wheels for x86-64 only.
FROM --platform=linux/amd64 python:3.14-slim-trixie

RUN --mount=type=bind,target=/source pip install --no-cache-dir /source

# The decoder is compiled now, for any CPU with AVX2, so that no pod compiles it as it starts.
ENV NUMBA_CACHE_DIR=/var/cache/numba
ENV NUMBA_CACHE_LOCATOR_CLASSES=phonograde_recognizer.prebuilt.Locator
ENV NUMBA_CPU_NAME=x86-64-v3
ENV NUMBA_CPU_FEATURES=
RUN python -m phonograde_recognizer.warmup

ENV HOME=/tmp
USER 65532:65532
EXPOSE 50051 8080 9090
ENTRYPOINT ["phonograde"]
CMD ["serve", "--host=0.0.0.0", "--http-port=8080", "--metrics-port=9090"]
