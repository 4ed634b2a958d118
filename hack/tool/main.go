// Command tool runs one of the pinned programs: go run ./hack/tool helm version.
package main

import (
	"context"
	"log"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

var tools = map[string]localstack.Tool{
	"actionlint": localstack.Actionlint, "helm": localstack.Helm, "kind": localstack.Kind,
	"kubectl": localstack.Kubectl, "prometheus": localstack.Prometheus,
}

func main() {
	log.SetFlags(0)
	names := slices.Sorted(maps.Keys(tools))
	if len(os.Args) < 2 || !slices.Contains(names, os.Args[1]) {
		log.Fatalf("usage: go run ./hack/tool PROGRAM [ARG...], with one of %v", names)
	}
	path, err := tools[os.Args[1]].InstallPinned(context.Background(), os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(syscall.Exec(path, os.Args[1:], os.Environ()))
}
