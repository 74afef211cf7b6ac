package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/assent/assent/internal/cli/demo"
	"github.com/assent/assent/internal/directory"
	"github.com/assent/assent/internal/redact"
	"github.com/assent/assent/internal/util/console"
)

func (a *app) demoCommand() *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Try Assent, with no account or configuration", Args: takes(),
		Long: "Run a real gate in a temporary folder, and open its inbox beside a simulated group chat. A\n" +
			"scripted agent asks to change files, asks a question, and has a refund corrected. Nothing leaves\n" +
			"this machine, and your own gate and bot are left alone. All is removed when you stop it.",
		Example: "  assent demo\n  assent demo --no-browser",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), demo.Options{
				Version: a.version, Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
				Ready: func(link, folder string) {
					say("The demo is running. Open this link within %d minutes, and press Sign in:\n\n    %s\n\n"+
						"The agent works in %s. Ctrl-C stops the demo and removes its files.",
						int(directory.LoginLife.Minutes()), link, redact.Line(folder))
					if !noBrowser {
						go openBrowser(cmd.Context(), link)
					}
				},
			})
		},
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the link")
	return cmd
}

// openBrowser may last as long as the browser does.
func openBrowser(ctx context.Context, link string) {
	if browser.OpenURL(link) != nil && ctx.Err() == nil {
		console.Warn("no browser could be opened; open the link yourself")
	}
}
