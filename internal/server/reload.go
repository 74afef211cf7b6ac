package server

import (
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/gate"
)

// reloadRules gives the gate the rules in assent.toml at each signal, until ctx ends.
func reloadRules(ctx context.Context, signals <-chan os.Signal, running *config.Config, g *gate.Gate, log *slog.Logger) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-signals:
		}
		next, err := running.Reload()
		if err != nil {
			for cause := range strings.SplitSeq(err.Error(), "\n") {
				log.ErrorContext(ctx, "the rules were not reloaded, and the old ones stay", "cause", cause)
			}
			continue
		}
		g.SetPolicy(next.Policy)
		log.InfoContext(ctx, "reloaded the rules", "rules", next.Rules)
		if len(next.NeedRestart) > 0 {
			log.WarnContext(ctx, "other changes need a restart", "keys", strings.Join(next.NeedRestart, ", "))
		}
	}
}
