package main

import "github.com/spf13/cobra"

func (a *app) removeCommand() *cobra.Command { return &cobra.Command{Use: "remove"} }
