package slack

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/chat"
	"github.com/assent/assent/internal/util/clock"
	"github.com/slack-go/slack"
)

// Slack shares a file some time after it has accepted it. A card waits for that for so many looks,
// and then goes without it, and without Approve.
const (
	shareLooks = 4
	sharePause = time.Second
)

// upload names one file in one place.
type upload struct {
	to   approval.Place
	name string
}

// SendFile implements chat.Sender. A repeat looks for the same upload again, and makes no second.
func (s *service) SendFile(ctx context.Context, to approval.Place, file chat.File, _ approval.MessageID) (approval.MessageID, error) {
	channel, err := s.channelOf(ctx, to)
	if err != nil {
		return "", s.forChat(err, to)
	}
	key := upload{to, file.Name}
	fileID, begun := s.uploads.get(key)
	if !begun {
		fileID, err = s.upload(ctx, channel, to.Topic, file)
		if err != nil {
			return "", s.forChat(err, to)
		}
		s.uploads.put(key, fileID)
	}
	for look := 1; ; look++ {
		again := s.Clock.Now().Add(sharePause)
		ts, err := s.sharedAs(ctx, fileID, channel)
		if e := asCallError(err); !e.mayPass() && !e.rateLimited() { // as for a file that was deleted
			s.uploads.forget(key)
		}
		switch {
		case err != nil:
			return "", s.forChat(err, to)
		case ts != "":
			s.uploads.forget(key)
			return messageID(channel, ts), nil
		case begun || look == shareLooks || !clock.SleepUntil(ctx, s.Clock, again):
			return "", &chat.Error{Kind: chat.Transient, Why: "Slack has the file, but does not show it yet."}
		}
	}
}

// upload hands a file to Slack, to be shared in a channel or a thread of it.
func (s *service) upload(ctx context.Context, channel, thread string, file chat.File) (fileID string, err error) {
	var slot *slack.GetUploadURLExternalResponse
	err = s.call(ctx, "files.getUploadURLExternal", func(ctx context.Context) (err error) {
		slot, err = s.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: file.Name, FileSize: len(file.Content)})
		return err
	})
	if err != nil {
		return "", err
	}
	err = s.call(ctx, methodUpload, func(ctx context.Context) error {
		return s.api.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: slot.UploadURL, Reader: bytes.NewReader(file.Content), Filename: file.Name})
	})
	if err != nil {
		return "", err
	}
	return slot.FileID, s.call(ctx, "files.completeUploadExternal", func(ctx context.Context) error {
		_, err := s.api.CompleteUploadExternalContext(ctx, slack.CompleteUploadExternalParameters{
			Files: []slack.FileSummary{{ID: slot.FileID, Title: file.Name}}, Channel: channel, ThreadTimestamp: thread,
		})
		return err
	})
}

// sharedAs returns the ts of the message that shows a file in a channel, or "" if there is none yet.
func (s *service) sharedAs(ctx context.Context, fileID, channel string) (ts string, err error) {
	err = s.call(ctx, "files.info", func(ctx context.Context) error {
		file, _, _, err := s.api.GetFileInfoContext(ctx, fileID, 1, 1)
		if err != nil {
			return err
		}
		for _, share := range slices.Concat(file.Shares.Public[channel], file.Shares.Private[channel]) {
			ts = share.Ts
		}
		return nil
	})
	return ts, err
}
