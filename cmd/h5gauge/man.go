package main

import (
	"context"
	"fmt"
	"strings"

	docs "github.com/urfave/cli-docs/v3"
	"github.com/urfave/cli/v3"
)

func manCommand() *cli.Command {
	return &cli.Command{Name: "man", Usage: "print the manual page", Hidden: true, Action: func(context.Context, *cli.Command) error {
		app := application()
		// The generator leaves out a command's description, and keeps the lines of its usage text.
		for _, cmd := range append(app.Commands, app) {
			cmd.UsageText = strings.Join(strings.Fields("h5gauge "+strings.Replace(cmd.Name, "h5gauge", "COMMAND", 1)+" [flags] "+cmd.ArgsUsage), " ") + "\n\n" + cmd.Description
			cmd.Description = ""
		}
		page, err := docs.ToManWithSection(app, 1)
		if err == nil {
			_, err = fmt.Print(page)
		}
		return printed(err)
	}}
}
