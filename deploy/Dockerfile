# Any Debian or Ubuntu image with Python 3.11 or newer and its venv module will do.
ARG BASE_IMAGE=python:3.11.13-slim-bookworm

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/switch
WORKDIR /source
COPY requirements.txt .
RUN /opt/switch/bin/pip install --no-deps -r requirements.txt \
    && rm -r /opt/switch/lib/python*/site-packages/scipy/*/tests
COPY pyproject.toml README.md ./
COPY src src
COPY services services
COPY deploy/healthy.py /opt/switch/bin/healthy
RUN /opt/switch/bin/pip install --no-deps . && chmod 755 /opt/switch/bin/healthy

FROM ${BASE_IMAGE}
# An empty volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --user-group --no-create-home --no-log-init --home-dir /tmp switch \
    && install -d -o switch -g switch /data /models
COPY --from=build /opt/switch /opt/switch
ENV PATH=/opt/switch/bin:$PATH PYTHONUNBUFFERED=1 HOME=/tmp
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["system-switch"]
CMD ["--help"]
