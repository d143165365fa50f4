package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	docs "github.com/urfave/cli-docs/v3"
	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/console"
)

func manCommand() *cli.Command {
	return &cli.Command{Name: "man", Usage: "print the manual page", Hidden: true, Action: printManual}
}

func printManual(context.Context, *cli.Command) error {
	page, err := manual()
	if err == nil {
		_, err = fmt.Print(page)
	}
	return console.Printed(err)
}

// manual returns the man page. The generator lists the flags, and keeps the lines of each command's UsageText.
func manual() (string, error) {
	root := application(nil)
	root.UsageText = programHelp(false)
	for _, c := range commands {
		blocks := slices.Concat([]string{wrap(c.summary), c.synopsis(), c.exampleList(true)},
			c.notes, c.moreNotes, variablesNote(c.flags()))
		root.Command(c.name).UsageText = strings.Join(blocks, "\n\n")
	}
	return docs.ToManWithSection(root, 1)
}
