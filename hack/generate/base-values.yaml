# The values that config/base is rendered with.
image: {repository: firstcome}
postgres: {secret: firstcome, key: postgres}
redis: {secret: firstcome, key: redis}
tokens: {secret: firstcome}
crd: {install: false}
