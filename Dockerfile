FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/nightsheet \
    && /opt/nightsheet/bin/pip install --no-cache-dir --constraint constraints.txt '.[mysql,s3,sftp]'

FROM python:3.11-slim
COPY --from=build /opt/nightsheet /opt/nightsheet
ENV PATH=/opt/nightsheet/bin:$PATH PYTHONUNBUFFERED=1
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home nightsheet \
    && install --directory --owner nightsheet --group nightsheet /workspace /workspace/var
WORKDIR /workspace
COPY nightsheet.toml ./
COPY reports reports
COPY tasks tasks
COPY templates templates
COPY tenants tenants
USER 10001
EXPOSE 8000
CMD ["nightsheet", "--help"]
