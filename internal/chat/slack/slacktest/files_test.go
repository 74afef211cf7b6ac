package slacktest_test

import (
	"testing"

	"github.com/slack-go/slack"
)

func TestAHeldFileLandsAfterTheNextMessage(t *testing.T) {
	s := newScene(t)
	parent := s.post(ops, text("parent"))
	s.HoldShares()
	file, err := s.api.UploadFile(slack.UploadFileParameters{Filename: "call.txt", Content: "é!", FileSize: 3, Channel: ops, ThreadTimestamp: parent.TS})
	must(t, err)
	shares := func() []slack.ShareFileInfo {
		info, _, _, err := s.api.GetFileInfo(file.ID, 0, 0)
		must(t, err)
		return info.Shares.Public[ops]
	}
	equal(t, "shares while held", len(shares()), 0)
	s.post(ops, text("next"))

	s.ReleaseShares()
	last := s.Messages(ops)[2]
	equal(t, "last message", []string{last.File, last.ThreadTS, last.TS}, []string{file.ID, parent.TS, shares()[0].Ts})
	equal(t, "data", string(s.Files()[0].Data), "é!")
}

func TestAFileInADMIsAPrivateShare(t *testing.T) {
	s := newScene(t)
	file, err := s.api.UploadFile(slack.UploadFileParameters{Filename: "a", Content: "a", FileSize: 1, Channel: s.DM(ana), InitialComment: "see"})
	must(t, err)
	info, _, _, err := s.api.GetFileInfo(file.ID, 0, 0)
	must(t, err)
	equal(t, "shares", []int{len(info.Shares.Public), len(info.Shares.Private[s.DM(ana)])}, []int{0, 1})
	equal(t, "comment", s.Messages(s.DM(ana))[0].Text, "see")
}

func TestAnUploadNeedsItsLengthAndAChannel(t *testing.T) {
	s := newScene(t)
	_, err := s.api.UploadFile(slack.UploadFileParameters{Filename: "a", Content: "é!", FileSize: 2, Channel: ops})
	wantError(t, err, "400")
	s.wantViolation("got 3 bytes, but length was 2")

	_, err = s.api.UploadFile(slack.UploadFileParameters{Filename: "a", Content: "a", FileSize: 1, Channel: ana})
	wantError(t, err, "channel_not_found")
	equal(t, "files", len(s.Files()), 0)
}
