FROM python:3.13-slim AS build

RUN pip install --no-cache-dir "uv>=0.8"
ENV UV_PROJECT_ENVIRONMENT=/opt/memoryadmin UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source

# Dependencies come first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
COPY client/pyproject.toml client/
RUN uv sync --frozen --no-dev --no-install-workspace
COPY . .
RUN uv sync --frozen --no-dev --no-editable


FROM python:3.13-slim

RUN useradd --uid 10001 --create-home memoryadmin \
    && install --directory --owner memoryadmin --group memoryadmin --mode 0700 /data /cache
COPY --from=build /opt/memoryadmin /opt/memoryadmin
ENV PATH=/opt/memoryadmin/bin:$PATH MEMORYADMIN_HOME=/data MEMORYADMIN_CACHE=/cache PYTHONUNBUFFERED=1

USER 10001
WORKDIR /home/memoryadmin
EXPOSE 8000
ENTRYPOINT ["memoryadmin"]
CMD ["web", "--host", "0.0.0.0"]
