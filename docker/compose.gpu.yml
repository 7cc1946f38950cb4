# docker compose -f docker-compose.yml -f docker/compose.gpu.yml up --build
services:
  halocline:
    build:
      args: { BASE: "nvidia/cuda:13.0.2-cudnn-runtime-ubuntu24.04" }
    command: [serve, /etc/halocline.toml, --host, 0.0.0.0, --port, "8000", --allow-host, halocline]
    volumes: ["./docker/cuda.toml:/etc/halocline.toml:ro"]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
