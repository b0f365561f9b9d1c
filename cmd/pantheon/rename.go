package main

import "github.com/spf13/cobra"

func (a *app) renameCommand() *cobra.Command { return &cobra.Command{Use: "rename"} }
