// Generate runs a released firstcome binary, and writes what it stored and answered as a fixture:
//
//	go run ./test/upgrade/generate RELEASED_BINARY test/upgrade/testdata/RELEASE
//
// Copy that release's config/samples into the same directory. Any failure panics.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/firstcome/firstcome/test/upgrade"
)

const (
	timeout       = 2 * time.Minute
	webhookSecret = "whsec_b25seSB0aGUgdGVzdHMgdXNlIHRoaXMgc2VjcmV0ISE="
)

type generator struct {
	binary, workDirectory, outputDirectory string
	client                                 upgrade.Client
	// callers holds, by campaign name, the students whose reads are recorded.
	callers map[string][]upgrade.Caller
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: generate RELEASED_BINARY OUTPUT_DIRECTORY")
		os.Exit(2)
	}
	g := &generator{
		binary: must(filepath.Abs(os.Args[1])), outputDirectory: os.Args[2],
		workDirectory: must(os.MkdirTemp("", "firstcome-fixture-")), callers: map[string][]upgrade.Caller{},
	}
	defer os.RemoveAll(g.workDirectory)
	check(os.MkdirAll(g.outputDirectory, 0o755))

	// Both destinations fail every message, which therefore stays in the outbox.
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer webhook.Close()
	smtp := listenOnLoopback()
	defer smtp.Close()
	go closeConnections(smtp)

	stopDev := startProcess(exec.Command(g.binary, "dev", "--kafka", "--dir", g.workDirectory, "--listen", findFreeAddress(),
		"--webhook", webhook.URL, "--webhook-secret", webhookSecret,
		"--smtp", "smtp://"+smtp.Addr().String()+"?tls=off", "--mail-from", "seats@example.edu", "--log-level", "error"))
	defer stopDev()
	waitUntil("dev has written its env file", func() bool {
		_, err := os.Stat(filepath.Join(g.workDirectory, "env"))
		return err == nil
	})
	g.client = upgrade.Client{URL: g.runCommand("printenv", "FIRSTCOME_URL"), Secret: g.runCommand("printenv", "FIRSTCOME_TOKEN_SECRET")}

	// An issuer bypasses Kafka until it has polled PostgreSQL's clock, so this one starts long before it is used.
	unconsumedClient, broker, stopIssuer := g.startUnconsumedIssuer()
	defer stopIssuer()

	g.createCampaigns()
	g.storeSeats()
	g.storeWaiters()
	g.storeDraws()
	writeLines(g.outputDirectory, upgrade.RetriesFile, []upgrade.Exchange{g.storeCoupons()})
	g.runKubectl("wait", "--for=jsonpath={.status.redeemed}=2", "couponcampaign/coupons")
	names := strings.Fields(g.runKubectl("get", "couponcampaigns", "-o", "jsonpath={.items[*].metadata.name}"))
	writeLines(g.outputDirectory, upgrade.ReadsFile, g.recordReads(names))
	writeLines(g.outputDirectory, upgrade.RecordsFile, recordPendingClaims(unconsumedClient, broker, "pending-1", upgrade.JoseNFD, "pending-2"))
	g.writeObjects()
	g.writeDump()
}

func (g *generator) recordReads(names []string) (reads []upgrade.Exchange) {
	record := func(request upgrade.Request) upgrade.Exchange {
		reads = append(reads, must(g.client.Send(context.Background(), request)))
		return reads[len(reads)-1]
	}
	for _, name := range names {
		record(upgrade.Request{Caller: upgrade.Registrar, Method: http.MethodGet, Path: upgrade.CampaignPath(name)})
		for _, claim := range decode[[]upgrade.Claim](record(upgrade.NewExportRequest(name)).Response) {
			if claim.Code != "" {
				record(upgrade.Request{Caller: upgrade.Till, Method: http.MethodGet, Path: upgrade.CouponPath(claim.Code)})
			}
		}
		for _, caller := range g.callers[name] {
			record(upgrade.NewClaimRequest(http.MethodGet, name, caller))
			record(upgrade.NewStaffRequest(http.MethodGet, name, caller.ID))
		}
	}
	return reads
}

// startUnconsumedIssuer starts a second issuer, whose broker lets no consumer join a group.
// Its queued claims are therefore written to Kafka and never applied to the ledger.
func (g *generator) startUnconsumedIssuer() (client upgrade.Client, broker *kfake.Cluster, stop func()) {
	broker = must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, upgrade.ClaimsTopic)))
	broker.ControlKey(kmsg.JoinGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return nil, errors.New("JoinGroup is disabled"), true
	})
	address := findFreeAddress()
	stopIssuer := startProcess(g.newCommand(g.binary, "issuer", "--kafka", "kafka://"+broker.ListenAddrs()[0],
		"--listen", address, "--metrics-listen", findFreeAddress(), "--drain", "0s", "--log-level", "error"))
	return upgrade.Client{URL: "http://" + address, Secret: g.client.Secret}, broker, func() { stopIssuer(); broker.Close() }
}

func recordPendingClaims(client upgrade.Client, broker *kfake.Cluster, students ...string) (records []upgrade.KafkaRecord) {
	for i, student := range students {
		caller := upgrade.Caller{ID: student, Groups: []string{"students"}, Email: fmt.Sprintf("queued-%d@example.edu", i), Locale: "ko"}
		exchange := must(client.Send(context.Background(), upgrade.NewClaimRequest(http.MethodPut, "queued", caller)))
		if decode[upgrade.Claim](exchange.Response).State != "pending" {
			panic(fmt.Sprintf("expected the claim of %q to be pending, got %s", student, exchange.Response))
		}
	}
	consumer := must(kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.ConsumeTopics(upgrade.ClaimsTopic)))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for len(records) < len(students) {
		fetches := consumer.PollFetches(ctx)
		check(fetches.Err())
		for record := range fetches.RecordsAll() {
			records = append(records, upgrade.KafkaRecord{Key: string(record.Key), Value: string(record.Value)})
		}
	}
	return records
}

// writeObjects leaves out the metadata that the API server assigns.
func (g *generator) writeObjects() {
	items := decode[struct{ Items []object }]([]byte(g.runKubectl("get", "configmaps,couponcampaigns", "-o", "json"))).Items
	for _, item := range items {
		maps.DeleteFunc(item["metadata"].(object), func(field string, _ any) bool {
			return slices.Contains([]string{"uid", "resourceVersion", "generation", "creationTimestamp"}, field)
		})
	}
	writeList(g.outputDirectory, items)
}

func (g *generator) writeDump() {
	database := g.runCommand("printenv", "FIRSTCOME_POSTGRES")
	waitUntil("every channel has read every event", func() bool {
		return g.runCommand("psql", "-XAt", "-d", database, "-c", `SELECT count(*) FROM firstcome.campaigns c, firstcome.channels h
			WHERE NOT EXISTS (SELECT FROM firstcome.cursors WHERE channel = h.name AND campaign_id = c.id AND seq = c.seq)`) == "0"
	})
	dump := g.runCommand("pg_dump", "--inserts", "--no-owner", "--no-privileges", "-d", database)
	// Comments, empty lines and psql's meta-commands are removed, so that any client can run the file.
	dump = regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAllString(dump+"\n", "")
	check(os.WriteFile(filepath.Join(g.outputDirectory, upgrade.DumpFile), []byte(dump), 0o644))
}

func (g *generator) send(expectedStatus int, request upgrade.Request) upgrade.Exchange {
	exchange := must(g.client.Send(context.Background(), request))
	if exchange.Status != expectedStatus {
		panic(fmt.Sprintf("%+v: expected status %d, got %d: %s", request, expectedStatus, exchange.Status, exchange.Response))
	}
	return exchange
}

// newCommand returns a command that runs with the variables of dev's env file.
func (g *generator) newCommand(args ...string) *exec.Cmd {
	command := exec.Command("sh", append([]string{"-c", `. "$0" && exec "$@"`, filepath.Join(g.workDirectory, "env")}, args...)...)
	command.Stderr = os.Stderr
	return command
}

func (g *generator) runCommand(args ...string) string {
	output, err := g.newCommand(args...).Output()
	if err != nil {
		panic(fmt.Sprintf("run %q: %v", args, err))
	}
	return strings.TrimSpace(string(output))
}

func (g *generator) runKubectl(args ...string) string {
	return g.runCommand(append([]string{"kubectl", "--cache-dir", filepath.Join(g.workDirectory, "kubectl-cache")}, args...)...)
}

func startProcess(command *exec.Cmd) (stop func()) {
	command.Stderr = os.Stderr
	check(command.Start())
	return func() {
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	}
}

func listenOnLoopback() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

func findFreeAddress() string {
	listener := listenOnLoopback()
	defer listener.Close()
	return listener.Addr().String()
}

func closeConnections(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_ = conn.Close()
	}
}

func waitUntil(description string, condition func() bool) {
	for deadline := time.Now().Add(timeout); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			panic("timed out waiting until " + description)
		}
	}
}

func writeList(directory string, items []object) (path string) {
	path = filepath.Join(directory, upgrade.ObjectsFile)
	list := must(json.MarshalIndent(object{"apiVersion": "v1", "kind": "List", "items": items}, "", " "))
	check(os.WriteFile(path, append(list, '\n'), 0o644))
	return path
}

func writeLines[T any](directory, name string, values []T) {
	var lines bytes.Buffer
	for _, value := range values {
		check(json.NewEncoder(&lines).Encode(value))
	}
	check(os.WriteFile(filepath.Join(directory, name), lines.Bytes(), 0o644))
}

func decode[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
