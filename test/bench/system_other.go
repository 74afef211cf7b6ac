//go:build !linux

package main

import (
	"errors"
	"io"
	"time"
)

type alarm struct{ io.Closer }

func newAlarm() (alarm, error) { return alarm{}, errors.New("the relay needs Linux's timers") }

func (alarm) sleepUntil(time.Time) {}

func uncache(string) error { return nil }
