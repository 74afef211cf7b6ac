package telegram_test

import (
	"testing"

	"github.com/assent/assent/internal/chat/services"
)

func TestPlacesHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"telegram:-100:2493": "telegram:-100:2493", "telegram:-100:1": "telegram:-100", "telegram:111": "telegram:111",
		"111": "", "telegram:": "", "telegram:0": "", "telegram:@ana": "", "telegram:5:": "", "telegram:5:-1": "", "telegram:5:6:7": "",
	} {
		if place, err := services.Namings().ParsePlace(text); place.String() != want || (err == nil) != (want != "") {
			t.Errorf("%s: %v, %v", text, place, err)
		}
	}
}
