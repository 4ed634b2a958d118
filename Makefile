CONTROLLER_GEN := go tool -modfile=hack/tools/go.mod controller-gen
GOLANGCI_LINT := go tool -modfile=hack/lint/go.mod golangci-lint
NODE_MODULES := web/node_modules/.package-lock.json
GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd config/rbac/role.yaml config/base \
	charts/firstcome/files/generated docs/crd.md internal/issuer/web/assets
VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/firstcome/Chart.yaml)
IMAGE ?= firstcome
PLATFORMS ?= linux/amd64,linux/arm64
ROUNDS ?= 200
# The tests behind the build tag "all", by file and by name.
TAGGED_FILES = $(shell grep -rlx --include='*_test.go' '//go:build all' cmd controllers internal test)
TAGGED_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' $(TAGGED_FILES) | paste -sd '|' -)
# The suites that make test leaves to make test-all.
LONG_PACKAGES := ./internal/tool/bench ./test/chaos ./test/chart ./test/cli ./test/overload ./test/topology
SHORT_PACKAGES = $(filter-out $(shell go list $(LONG_PACKAGES)),$(shell go list ./...))
DIST_PLATFORMS ?= $(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: help build dist run test test-all chaos image kind-up kind-down e2e lint vulncheck generate verify

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## /{printf "  %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/firstcome
	go build -o bin/firstcome ./cmd/firstcome

dist: ## Build an archive in dist/ for this machine, or for DIST_PLATFORMS="linux-arm64 darwin-arm64"
	for platform in $(DIST_PLATFORMS); do \
		directory=dist/firstcome-$$platform && mkdir -p $$directory && \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" \
			-o $$directory/firstcome ./cmd/firstcome && \
		ln -sf firstcome $$directory/kubectl-firstcome && ln -sf firstcome $$directory/kubectl_complete-firstcome && cp LICENSE $$directory && \
		tar -czf $$directory.tar.gz -C dist firstcome-$$platform || exit 1; \
	done

run: build ## Run everything on this machine, with a sample campaign
	exec bin/firstcome dev

test: ## Run the short suites on real servers
	go test -timeout 20m $(SHORT_PACKAGES)

# The tagged tests run one package at a time and without the race detector, because some have deadlines.
test-all: test $(NODE_MODULES) ## Also run every suite with the race detector, and the tests that need Debian's packages
	go test -race -timeout 30m ./...
	go test -tags all -p 1 -timeout 20m -run '^($(TAGGED_TESTS))$$' $(addprefix ./,$(sort $(dir $(TAGGED_FILES))))

chaos: ## Run ROUNDS rounds of the fault suite
	go test ./test/chaos -v -timeout 60m -args -rounds $(ROUNDS)

image: ## Build IMAGE for this machine; with PUSH=1, for all PLATFORMS, and push it
	docker $(if $(PUSH),buildx build --platform $(PLATFORMS) --push,build) --build-arg VERSION=$(VERSION) --tag $(IMAGE):$(VERSION) .

kind-up: ## Install firstcome on a kind cluster, with a sample campaign (needs Docker)
	go run ./hack/kind up

kind-down: ## Delete that cluster
	go run ./hack/kind down

e2e: ## Install, break, upgrade and reinstall it on a kind cluster of its own (needs Docker)
	go test -tags e2e -count 1 -v -timeout 20m ./test/e2e

vulncheck: ## Look for known vulnerabilities in what the code calls
	go tool -modfile=hack/tools/go.mod govulncheck ./...

$(NODE_MODULES): web/package-lock.json
	npm ci --prefix web --ignore-scripts --no-audit --no-fund

lint: $(NODE_MODULES) ## Run go vet, golangci-lint, actionlint, tsc and oxlint (needs npm)
	npm run --prefix web lint
	go vet -tags all,e2e ./...
	go vet -tags image ./cmd/...
	$(GOLANGCI_LINT) run
	go run ./hack/tool actionlint .github/workflows/*.yaml

generate: $(NODE_MODULES) ## Regenerate the generated files, and build the pages (needs npm)
	npm run --prefix web build -- --logLevel warn
	$(CONTROLLER_GEN) object crd:allowDangerousTypes=true rbac:roleName=firstcome-operator paths=./api/... paths=./controllers/... \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	go run ./hack/generate

verify: ## Fail if a generated file or go.mod is out of date
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) -s generate && \
		test "$$before" = "$$(find $(GENERATED) -type f | sort | xargs cksum)" || \
		{ echo "Generated files were out of date: commit what make generate wrote."; exit 1; }
	go mod tidy -diff
