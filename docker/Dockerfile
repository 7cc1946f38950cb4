# The CPU image:   docker build -f docker/Dockerfile -t halocline:cpu .
# The CUDA image:  add --build-arg BASE=nvidia/cuda:13.0.2-cudnn-runtime-ubuntu24.04
# That base has the CUDA 13 and cuDNN 9 that the locked ONNX Runtime needs: change the two together.
ARG BASE=ubuntu:24.04

FROM ${BASE} AS python
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
WORKDIR /opt/source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY service service
COPY models models
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --quiet uv \
    && UV_PROJECT_ENVIRONMENT=/opt/halocline /opt/uv/bin/uv sync --quiet --frozen --no-dev --no-editable \
    --compile-bytecode --python python3

FROM python
COPY --from=build /opt/halocline /opt/halocline
RUN useradd --uid 10001 --create-home --groups dialout halocline && install -d -o halocline /data
ENV PATH=/opt/halocline/bin:$PATH HALOCLINE_DATA=/data HALOCLINE_LIBRARY=/data/library.json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["halocline"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
