package telegram_test

import (
	"testing"

	"github.com/assent/assent/internal/chat/chattest"
)

func TestConformance(t *testing.T) { chattest.Conform(t, chattest.NewTelegramStage) }
