package callback

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strconv"

	"github.com/assent/assent/internal/util/health"
)

// failure says how a try failed: one of the constants, or the HTTP status of the reply.
//
// It is stored, and its explanation is shown. So it holds no word of an error or a reply, either of
// which may repeat a credential in the URL, or tell of another project.
type failure string

const (
	timedOut       failure = "timed_out"
	unknownHost    failure = "unknown_host"
	noConnection   failure = "no_connection"
	badCertificate failure = "bad_certificate"
	noReply        failure = "no_reply"
	notCovered     failure = "not_covered" // by this node's section, but by another's
)

func failureOfStatus(status int) failure {
	if status/100 == 2 {
		return ""
	}
	return failure(strconv.Itoa(status))
}

func failureOfError(ctx context.Context, err error) failure {
	_, inLookUp := errors.AsType[*net.DNSError](err)
	_, inCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	operation, onNetwork := errors.AsType[*net.OpError](err)
	switch {
	case ctx.Err() != nil:
		return timedOut
	case inLookUp:
		return unknownHost
	case inCertificate:
		return badCertificate
	case onNetwork && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		return noConnection
	}
	return noReply
}

// explanation is a failure in words.
type explanation struct {
	cause    health.Cause
	what     string // can follow a colon
	nextStep string
}

func (f failure) explain() explanation {
	switch f {
	case timedOut:
		return explanation{health.NoAnswer, "the receiver did not answer in time", "Have it answer sooner, or raise the callback's timeout"}
	case unknownHost:
		return explanation{health.NoAnswer, "the receiver's host name was not found", "Check the callback's url"}
	case noConnection:
		return explanation{health.NoAnswer, "no connection could be made to the receiver", "Start it, or correct the callback's url"}
	case badCertificate:
		return explanation{health.NoAnswer, "the receiver's certificate was not accepted",
			"See that it is in date, names the url's host, and comes from an authority that the gate's machine trusts"}
	case noReply:
		return explanation{health.NoAnswer, "the connection ended without an HTTP reply",
			"See the receiver's log, and whether the url should start with http or https"}
	case notCovered:
		return explanation{health.Refused, "only some nodes have a callback of this name that covers the request",
			"Give every node the same [callbacks] sections, and restart them"}
	}
	status, _ := strconv.Atoi(string(f)) // any other failure is a status
	refusal := explanation{health.Refused, "the receiver answered HTTP " + strconv.Itoa(status), "See the receiver's log"}
	switch {
	case status/100 == 3:
		refusal.nextStep = "A redirect is never followed, so correct the callback's url"
	case status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden:
		refusal.nextStep = "See that it has the secret in the callback's secret_file, and that both clocks are right"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		refusal.nextStep = "Check the path in the callback's url"
	}
	return refusal
}
