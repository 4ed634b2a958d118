package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

func newVerifyCommand() *cobra.Command {
	var urls store.URLs
	var catalog string
	command := &cobra.Command{
		Use:   "verify {CAMPAIGN | --catalog NAME}",
		Short: "Check a campaign's or a catalog's rows, counters, event log and gate against each other",
		Long: "Checks a live or closed campaign without changing it, and exits with 1 if anything differs.\n" +
			"For a catalog, or a member of one, it also checks every change against the catalog's rules, and replays its draw.\n" +
			"If Redis cannot be read, the gate is not checked, and the exit code depends on PostgreSQL's records alone.",
		Example: "  firstcome verify ai-lecture\n  firstcome verify courses/algorithms -o json\n  firstcome verify --catalog spring-2027",
		GroupID: groupUse,
		Args:    cobra.MaximumNArgs(1),
	}
	addStoreFlags(command.Flags(), &urls)
	command.Flags().StringVar(&catalog, "catalog", "", "check this catalog and all its campaigns")
	kube, output := addKubeFlags(command), addOutputFlag(command, "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		if (catalog == "") == (len(args) == 0) {
			return errors.New("name either one campaign, or a catalog with --catalog")
		}
		key, err := kube.parseKey(catalog + strings.Join(args, ""))
		if err != nil {
			return err
		}
		stores, err := urls.Open()
		if err != nil {
			return err
		}
		defer stores.Close()
		check, storedKey, notFoundErr := verify.CheckCampaign, key, newCampaignNotFoundError(key)
		if catalog != "" {
			check, storedKey = verify.CheckCatalog, campaign.CatalogKey(key.Namespace, key.Name)
			notFoundErr = fmt.Errorf("there is no catalog %s; kubectl get campaigncatalogs -A lists them", key)
		}
		report, err := check(command.Context(), stores.Ledger, stores.Gate, storedKey)
		if errors.Is(err, ledger.ErrNotFound) {
			return notFoundErr
		} else if _, isUnreachable := errors.AsType[*pgconn.ConnectError](err); isUnreachable {
			return fmt.Errorf("cannot reach PostgreSQL; check FIRSTCOME_POSTGRES, or run this in the operator's pod: %w", err)
		} else if err != nil {
			return err
		}
		if len(report.Problems) > 0 {
			err = fmt.Errorf("the records of %s differ", report.Campaign)
		}
		return errors.Join(err, printResult(command.OutOrStdout(), output, report, formatReport(report)))
	}
	return command
}

func formatReport(r *verify.Report) string {
	text := fmt.Sprintf("%s: %s, %d of %d seats issued, %d claims, %d log entries, gate %s\n",
		r.Campaign, r.Phase, r.Issued, r.Capacity, r.Claims, r.Entries, r.Gate)
	if r.Catalog != nil {
		text = fmt.Sprintf("Catalog %s, %d campaigns\n", strings.TrimSuffix(text, "\n"), r.Catalog.Campaigns)
		if r.Catalog.DrawnCarts > 0 {
			text += fmt.Sprintf("The draw was replayed for %d carts.\n", r.Catalog.DrawnCarts)
		}
	}
	if r.GateError != "" {
		text += "The gate was not checked, because Redis could not be read: " + r.GateError + "\n"
	}
	if len(r.UndecodableSeqs) > 0 {
		text += "The claims, the counters and the gate were not compared with the event log, because it cannot be replayed.\n"
	}
	switch {
	case len(r.Problems) > 0:
		return text + "  " + strings.Join(r.Problems, "\n  ")
	case r.Gate == verify.GateNotChecked:
		return text + "The records in PostgreSQL agree."
	default:
		return text + "Everything agrees."
	}
}
