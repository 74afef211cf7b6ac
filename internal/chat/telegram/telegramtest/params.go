package telegramtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const (
	maxDocumentBytes = 50 << 20
	maxBodyBytes     = maxDocumentBytes + 1<<20
)

// params are a call's parameters, each reduced to text as Telegram does, whatever the encoding.
type params struct {
	values map[string]string
	files  map[string]*Document
}

func readParams(w http.ResponseWriter, r *http.Request) (params, *apiError) {
	p := params{values: map[string]string{}, files: map[string]*Document{}}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return p, refuse(http.StatusRequestEntityTooLarge, "")
	}
	if err == nil {
		err = errors.Join(p.addBody(r.Header.Get("Content-Type"), body), p.addForm(r.URL.RawQuery))
	}
	if err != nil {
		return p, badRequest("can't parse the request: %v", err)
	}
	return p, nil
}

func (p params) addBody(contentType string, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	mediaType, attributes, _ := mime.ParseMediaType(contentType)
	switch mediaType {
	case "application/x-www-form-urlencoded":
		return p.addForm(string(body))
	case "application/json":
		return p.addJSON(body)
	case "multipart/form-data":
		return p.addParts(multipart.NewReader(bytes.NewReader(body), attributes["boundary"]))
	}
	return nil
}

func (p params) addForm(form string) error {
	values, err := url.ParseQuery(form)
	for name := range values {
		p.values[name] = values.Get(name)
	}
	return err
}

func (p params) addJSON(body []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	for name, raw := range fields {
		text := string(raw)
		if raw[0] == '"' {
			if err := json.Unmarshal(raw, &text); err != nil {
				return err
			}
		}
		p.values[name] = text
	}
	return nil
}

func (p params) addParts(parts *multipart.Reader) error {
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		if name := part.FileName(); name != "" {
			p.files[part.FormName()] = &Document{Name: name, Data: data}
		} else {
			p.values[part.FormName()] = string(data)
		}
	}
}

func (p params) text(name string) string { return p.values[name] }

// number is 0 for a parameter that is missing or no number.
func (p params) number(name string) int64 {
	n, _ := strconv.ParseInt(p.values[name], 10, 64)
	return n
}

func (p params) flag(name string) bool {
	value := strings.ToLower(strings.TrimSpace(p.values[name]))
	return value == "true" || value == "yes" || value == "1"
}

// object decodes a parameter that holds a JSON object. A missing one gives the zero value.
func object[T any](p params, name, what string) (T, *apiError) {
	var value T
	text := strings.TrimSpace(p.text(name))
	switch {
	case text == "":
	case json.Valid([]byte(text)) && text[0] != '{':
		return value, badRequest("object expected as %s", what)
	case json.Unmarshal([]byte(text), &value) != nil:
		return value, badRequest("can't parse %s JSON object", what)
	}
	return value, nil
}
