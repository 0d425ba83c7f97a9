FROM python:3.12-slim
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --constraint requirements-dev.txt ".[s3]" \
    && useradd --system --create-home secondread \
    && install -d -o secondread /data /data/files
USER secondread
WORKDIR /data
ENV SECONDREAD_HOME=/data
EXPOSE 8000
CMD ["secondread", "serve", "--host", "0.0.0.0"]
