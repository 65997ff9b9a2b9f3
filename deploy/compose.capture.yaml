# Add this to compose.yaml to keep the pairs that users send, and let the challenger shadow them.
services:
  server:
    command: rcc-causal serve --host 0.0.0.0 --port 5001 --workers 2 --log-requests --capture /capture --shadow
    volumes: [capture:/capture]

volumes:
  capture:
