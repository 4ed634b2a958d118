package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
)

func newTokenCommand() *cobra.Command {
	var config auth.Config
	var identity auth.Identity
	var lifetime time.Duration
	command := &cobra.Command{
		Use:     "token STUDENT",
		Short:   "Print a token signed with the shared secret",
		Example: `  curl -H "Authorization: Bearer $(firstcome token 20270001 --group students)" $FIRSTCOME_URL/v1/campaigns`,
		GroupID: groupUse,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			identity.Student = campaign.NormalizeStudent(args[0])
			if err := campaign.CheckStudent(identity.Student); err != nil {
				return fmt.Errorf("the student's id %w", err)
			}
			token, err := auth.Sign(config, identity, lifetime)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), token)
			return err
		},
	}
	addTokenFlags(command.Flags(), &config)
	command.Flags().StringArrayVar(&identity.Groups, "group", nil, "a `group` of the student; may be repeated")
	command.Flags().StringVar(&identity.Email, "email", "", "the student's `address`, for notifications")
	command.Flags().StringVar(&identity.Language, "locale", "", "the student's `language`, such as en or ko")
	command.Flags().DurationVar(&lifetime, "valid-for", time.Hour, "how long the token lasts")
	return command
}
