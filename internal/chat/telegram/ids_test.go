package telegram_test

import (
	"testing"

	"github.com/assent/assent/internal/chat/services"
	"github.com/assent/assent/internal/chat/telegram"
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

func TestOnlyAUsersOwnIDIsOnePerson(t *testing.T) {
	for id, want := range map[string]bool{
		"111": true, "0111": false, "-100": false, "0": false, "@ana": false, "777000": false, "1087968824": false, "136817688": false, "1099511627776": false,
	} {
		if telegram.Kind().IsOnePerson(id) != want {
			t.Errorf("%s: want %t", id, want)
		}
	}
}
