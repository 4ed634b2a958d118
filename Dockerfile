# The compiler runs on the builder's own platform, so other platforms need no emulator.
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -tags image -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/firstcome ./cmd/firstcome

FROM gcr.io/distroless/static:nonroot
ARG VERSION
LABEL org.opencontainers.image.title=firstcome \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY LICENSE /usr/share/doc/firstcome/LICENSE
COPY --from=build /out/firstcome /usr/local/bin/firstcome
# A number, because runAsNonRoot cannot check a name.
USER 65532:65532
EXPOSE 8080 9090 9091
ENTRYPOINT ["/usr/local/bin/firstcome"]
