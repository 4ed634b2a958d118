package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/enroll"
)

func newEnrollCommand() *cobra.Command {
	var config enroll.Config
	var catalog, path string
	var overrides []string
	var isLocked bool
	command := &cobra.Command{
		Use:   "enroll --catalog NAME --file FILE",
		Short: "Enroll the students of a spreadsheet in a catalog's campaigns",
		Long: "Reads the columns student and campaign, and optionally groups and email. It checks the whole file first, prints each\n" +
			"row's outcome, and exits with 1 if any row was refused. It is safe to run again.",
		Example: `  firstcome enroll --catalog spring-2027 --file freshmen.csv --dry-run
  firstcome enroll --catalog spring-2027 --file freshmen.csv --reason "Required courses" --locked --override Capacity`,
		GroupID: groupUse,
		Args:    cobra.NoArgs,
	}
	kube, client, output, flags := addKubeFlags(command), addStaffFlags(command), addOutputFlag(command, "text", "json"), command.Flags()
	flags.StringVar(&catalog, "catalog", "", "the catalog's `name`")
	flags.StringVarP(&path, "file", "f", "", "the CSV or XLSX `file`, or - for standard input")
	flags.StringVar(&config.Encoding, "encoding", "", "the `encoding` of a text file, such as euc-kr (default UTF-8)")
	flags.StringVar(&config.Reason, "reason", "", "the `reason` to record in each student's history")
	flags.StringSliceVar(&overrides, "override", nil, fmt.Sprint("the `rules` to override, of ", campaign.Overrides))
	flags.BoolVar(&isLocked, "locked", false, "keep students from dropping these claims; --locked=false unlocks them")
	flags.BoolVar(&config.DryRun, "dry-run", false, "predict the outcomes, and change nothing")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if config.Reason = strings.TrimSpace(config.Reason); config.DryRun {
			config.Reason = cmp.Or(config.Reason, "dry run")
		}
		if catalog == "" || path == "" || config.Reason == "" {
			return errors.New("set --catalog, --file and --reason; a --dry-run needs no reason")
		}
		if flags.Changed("locked") {
			config.Locked = &isLocked
		}
		if config.Override, err = parseOverrides(overrides); err != nil {
			return err
		}
		if config.Catalog, err = kube.parseCatalogKey(catalog); err != nil {
			return err
		}
		if path == "-" {
			config.Data, err = io.ReadAll(command.InOrStdin())
		} else {
			config.Data, err = os.ReadFile(path)
		}
		if err != nil {
			return fmt.Errorf("--file: %w", err)
		}
		config.Client = *client
		report, err := runEnrollment(command, config)
		if report == nil {
			return err
		}
		if refusedCount := report.Counts[enroll.Refused]; refusedCount > 0 && err == nil {
			err = fmt.Errorf("refused rows: %d of %d", refusedCount, len(report.Rows))
		}
		return errors.Join(err, printResult(command.OutOrStdout(), output, report, report.String()))
	}
	return command
}

// runEnrollment is enroll.Run with a progress bar on a terminal.
func runEnrollment(command *cobra.Command, config enroll.Config) (*enroll.Report, error) {
	var bar *progressbar.ProgressBar
	if isTerminal(os.Stderr) {
		config.StartProgress = func(rowCount int) func(int) {
			bar = progressbar.Default(int64(rowCount), "rows")
			return func(count int) { _ = bar.Add(count) }
		}
	}
	report, err := enroll.Run(command.Context(), config)
	if bar != nil && !bar.IsFinished() {
		_ = bar.Exit() // It only ends the line.
	}
	return report, err
}

func parseOverrides(names []string) (overrides []campaign.Reason, err error) {
	for _, name := range names {
		index := slices.IndexFunc(campaign.Overrides, func(rule campaign.Reason) bool { return strings.EqualFold(string(rule), strings.TrimSpace(name)) })
		if index < 0 {
			return nil, fmt.Errorf("--override %q is not one of %v", name, campaign.Overrides)
		}
		overrides = append(overrides, campaign.Overrides[index])
	}
	return overrides, nil
}
