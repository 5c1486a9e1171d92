package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/lint/reference"
	"github.com/podfit/podfit/internal/model/result"
	"github.com/podfit/podfit/internal/model/rule"
	"github.com/podfit/podfit/internal/report"
)

func newRulesCommand() *cobra.Command {
	var f rulesFlags
	cmd := &cobra.Command{
		Use:   "rules [ID]",
		Short: "List the rules, or explain one",
		Long: `Rules lists every rule with its default level. Given an ID, it says why that rule exists and how to
satisfy it, with its parameters and examples.`,
		Example: `  podfit rules
  podfit rules selector-too-wide
  podfit rules --policy ./policy -o json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: f.completeID,
		RunE:              f.describe,
	}
	f.rules = addCheckerFlags(cmd)
	cmd.Flags().StringVarP(&f.format, "output", "o", "text", "write as `FORMAT` (text, json)")
	completeWith(cmd, "output", "text", "json")
	return cmd
}

type rulesFlags struct {
	rules  *checkerFlags
	format string
}

func (f *rulesFlags) entries(cmd *cobra.Command) ([]rule.Rule, error) {
	checker, err := f.rules.newChecker(cmd.Context())
	if err != nil {
		return nil, err
	}
	return checker.Rules(), nil
}

func (f *rulesFlags) describe(cmd *cobra.Command, ids []string) error {
	if f.format != "text" && f.format != "json" {
		return result.BadInput("", 0, "-o %s: use text or json", f.format)
	}
	entries, err := f.entries(cmd)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return writeRules(cmd.OutOrStdout(), f.format, entries, reference.List)
	}
	i := slices.IndexFunc(entries, func(e rule.Rule) bool { return e.ID == ids[0] })
	if i < 0 {
		return result.BadInput("", 0, "there is no rule %q: `podfit rules` lists them", ids[0])
	}
	return writeRules(cmd.OutOrStdout(), f.format, entries[i], reference.Explain)
}

func writeRules[T any](w io.Writer, format string, value T, asText func(T) (string, error)) error {
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	text, err := asText(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(w, report.Plain(text)) // a user's own rules are input too
	return err
}

func (f *rulesFlags) completeID(
	cmd *cobra.Command, given []string, _ string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	entries, err := f.entries(cmd)
	if err != nil || len(given) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids := make([]cobra.Completion, len(entries))
	for i, e := range entries {
		ids[i] = cobra.CompletionWithDesc(e.ID, e.Summary)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
