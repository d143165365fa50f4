package main

import (
	"context"
	"fmt"
	"strings"

	docs "github.com/urfave/cli-docs/v3"
	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/console"
)

func manCommand() *cli.Command {
	return &cli.Command{Name: "man", Usage: "print the manual page", Hidden: true, Action: printManual}
}

func printManual(context.Context, *cli.Command) error {
	app := application(nil)
	for _, cmd := range app.Commands {
		describeInUsage(cmd, cmd.Name)
	}
	describeInUsage(app, "COMMAND")
	page, err := docs.ToManWithSection(app, 1)
	if err != nil {
		return console.Printed(err)
	}
	_, err = fmt.Print(page)
	return console.Printed(err)
}

// describeInUsage moves a command's description, which the generator leaves out, into its
// usage text, whose lines it keeps.
func describeInUsage(cmd *cli.Command, name string) {
	synopsis := strings.TrimSpace("h5gauge " + name + " [flags] " + cmd.ArgsUsage)
	cmd.UsageText = synopsis + "\n\n" + cmd.Description
	cmd.Description = ""
}
