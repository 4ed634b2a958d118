// Command kind is make kind-up and make kind-down.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"github.com/firstcome/firstcome/hack/kind/cluster"
)

const usageTemplate = `
firstcome is running, and the campaign ai-lecture is open. To claim a seat:

  export KUBECONFIG=%s PATH=%s:$PATH
  TOKEN=$(kubectl -n firstcome exec deployment/firstcome-issuer -- firstcome token 20270001)
  curl -X PUT -H "Authorization: Bearer $TOKEN" %s/v1/campaigns/default/ai-lecture/claim
  kubectl get couponcampaigns

make kind-up again installs your changes. make kind-down deletes the cluster.
`

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 1 || (args[0] != "up" && args[0] != "down") {
		return errors.New("usage: go run ./hack/kind up|down")
	}
	c, err := cluster.New(ctx, "firstcome", ".", "bin/kind-cluster", os.Stderr)
	if err != nil {
		return err
	}
	if args[0] == "down" {
		return c.Delete(ctx)
	}
	tag, err := c.Build(ctx)
	if err != nil {
		return err
	}
	url, err := c.Start(ctx)
	if err != nil {
		return err
	}
	if err := c.Prepare(ctx, tag); err != nil {
		return err
	}
	if err := c.Install(ctx, tag); err != nil {
		return err
	}
	const sample = "config/samples/ai-lecture.yaml"
	if _, err := c.Run(ctx, "kubectl", "apply", "-f", sample); err != nil {
		return err
	}
	if _, err := c.Run(ctx, "kubectl", "wait", "--for=condition=Ready", "--timeout=2m", "-f", sample); err != nil {
		return err
	}
	_, err = fmt.Printf(usageTemplate, shellescape.Quote(c.Kubeconfig), shellescape.Quote(filepath.Dir(c.Programs["kubectl"])), url)
	return err
}
