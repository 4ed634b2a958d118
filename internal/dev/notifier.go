package dev

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/notifier"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
)

// configureChannels adds the stack's Kafka and Mailpit to config.Channels.
func (s *servers) configureChannels(ctx context.Context, dir string, config Config) (delivery.Config, error) {
	channels := config.Channels
	channels.PublicURL = "http://" + config.Listen
	if config.Kafka {
		channels.Kafka = cmp.Or(channels.Kafka, s.urls.Kafka+"/firstcome.notifications")
	}
	if !config.Mailpit || channels.Email.URL != "" {
		return channels, nil
	}
	// The e-mail holds coupon codes. A file keeps the password off Mailpit's command line.
	authFile, password := filepath.Join(dir, "mailpit-auth"), rand.Text()
	if err := renameio.WriteFile(authFile, []byte(userName+":"+password+"\n"), 0o600); err != nil {
		return channels, err
	}
	inbox, err := localstack.StartInbox(ctx, filepath.Join(dir, "mailpit"), config.Out, "--ui-auth-file", authFile)
	if err != nil {
		return channels, fmt.Errorf("%w; or do without e-mail, with --mailpit=false", err)
	}
	s.stopFuncs = append(s.stopFuncs, inbox.Stop)
	channels.Email = delivery.Email{URL: inbox.SMTP(), From: cmp.Or(channels.Email.From, "firstcome <seats@example.edu>")}
	fmt.Fprintf(config.Out, "E-mail to students is kept at %s (user %s, password %s)\n", inbox.URL(), userName, password)
	return channels, nil
}

// startNotifier returns once the channels are enabled, because earlier events produce no notifications.
func (s *servers) startNotifier(ctx context.Context, roles *errgroup.Group, channels delivery.Config) {
	if !channels.HasChannel() {
		return
	}
	started := make(chan struct{})
	roles.Go(func() error {
		return notifier.Run(ctx, notifier.Config{Postgres: s.urls.Postgres, Channels: channels, OnStarted: func() { close(started) }})
	})
	select {
	case <-started:
	case <-ctx.Done():
	}
}
