//go:build !image

package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/firstcome/firstcome/internal/dev"
	"github.com/firstcome/firstcome/internal/operator"
)

func init() { localCommands = append(localCommands, newDevCommand) }

func newDevCommand() *cobra.Command {
	var config dev.Config
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run everything on this machine, on real servers",
		Long: "Runs PostgreSQL, Redis, etcd, kube-apiserver, Mailpit and the three roles on loopback, with a sample campaign.\n\n" +
			"The servers are installed from conda-forge into a cache, which FIRSTCOME_CACHE_DIR can move.\n" +
			"FIRSTCOME_BIN_DIR names a directory of your own programs instead.",
		Example: "  firstcome dev\n  firstcome dev --dir /tmp/try --listen 127.0.0.1:8081 --kafka",
		GroupID: groupServe,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !command.Flags().Changed("log-level") {
				// Info logs would scroll the example commands off the screen.
				slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
			}
			operator.UseSlog()
			config.Out = command.OutOrStdout()
			return dev.Run(command.Context(), config)
		},
	}
	command.Flags().StringVar(&config.Dir, "dir", ".firstcome", "`directory` for the data and the env file")
	command.Flags().StringVar(&config.Listen, "listen", "127.0.0.1:8080", "loopback `address` for students")
	command.Flags().BoolVar(&config.Kafka, "kafka", false, "also run an in-process Kafka broker, for Queued campaigns")
	command.Flags().BoolVar(&config.Mailpit, "mailpit", true, "run Mailpit, which keeps and shows the e-mail to students")
	addChannelFlags(command.Flags(), &config.Channels)
	addMonitoringFlags(command.Flags(), &config.Monitoring, "")
	return command
}
