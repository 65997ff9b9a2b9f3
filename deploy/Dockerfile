# From the repository's root: docker build -f deploy/Dockerfile -t rcc-causal .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/rcc \
    && /opt/rcc/bin/pip install --no-cache-dir -c /source/requirements-all.lock "/source[team]"

FROM python:3.11-slim
# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 rcc \
    && install -d -o rcc /capture
COPY --from=build /opt/rcc /opt/rcc
ENV PATH=/opt/rcc/bin:$PATH MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=""
USER rcc
WORKDIR /home/rcc
EXPOSE 5001
# It starts only with RCC_SERVE_TOKEN set.
CMD ["rcc-causal", "serve", "--host", "0.0.0.0", "--log-requests"]
