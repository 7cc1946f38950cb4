# docker compose up              the service, with a simulated mission fed into it
# docker compose up halocline    the service alone
# The console is at http://127.0.0.1:8000. Its token: docker compose exec halocline cat write.token
x-image: &image
  build: { context: ., dockerfile: docker/Dockerfile }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # it rotates
  restart: unless-stopped

services:
  halocline:
    <<: *image
    command: [serve, --host, 0.0.0.0, --port, "8000", --allow-host, halocline]
    ports: ["127.0.0.1:8000:8000"] # "8000:8000" opens it to the network
    volumes: ["data:/data"]
    stop_grace_period: 20s

  demo:
    <<: *image
    command: [demo, --to, "http://halocline:8000", --token-file, /data/write.token]
    volumes: ["data:/data:ro"]
    healthcheck: { disable: true }
    depends_on:
      halocline: { condition: service_healthy }
    restart: on-failure

volumes:
  data:
