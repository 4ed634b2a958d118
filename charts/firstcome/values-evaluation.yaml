# For trying firstcome: it also runs one PostgreSQL, with a volume, and one Redis.
# The passwords become part of URLs, so keep them to letters and digits:
#
#   kubectl create secret generic firstcome-evaluation \
#     --from-literal=postgres-password=$(openssl rand -hex 16) \
#     --from-literal=redis-password=$(openssl rand -hex 16) \
#     --from-literal=token-secret=$(openssl rand -hex 32)
evaluation:
  enabled: true
  secret: firstcome-evaluation
tokens:
  secret: firstcome-evaluation
issuer:
  resources:
    requests: {cpu: 100m, memory: 128Mi}
